#pragma once

// Batches of matrices, of one order or mixed, on the host and in a target's memory.

#include "cases/fixture.hpp"
#include "support/families.hpp"
#include "support/lapack.hpp"

namespace kiln::support {

template <class T>
struct Matrix {
  Index rows = 0, columns = 0;
  std::vector<T> values;  // Row by row.

  template <class Entry>
  static Matrix of(Index rows, Index columns, const Entry& entry) {
    Matrix matrix{rows, columns, std::vector<T>(rows * columns)};
    for (Index at = 0; at < rows * columns; ++at)
      matrix.values[at] = from_double<T>(value_of(entry(at / columns, at % columns)));
    return matrix;
  }

  // Uniform in (−1, 1), times a random phase.
  static Matrix random(Index rows, Index columns, std::uint64_t seed) {
    return of(rows, columns, [&](Index i, Index j) {
      return (2 * random_uniform(seed, i * columns + j) - 1) *
             random_phase<T>(seed, i * columns + j);
    });
  }

  T operator()(Index i, Index j) const { return values[i * columns + j]; }
  Matrix turned() const {
    return of(columns, rows, [&](Index i, Index j) { return (*this)(j, i); });
  }
  Matrix turned_if(bool turns) const { return turns ? turned() : *this; }
  Matrix conjugated_if(bool wanted) const {
    if (!wanted || !is_complex<T>) return *this;
    return of(rows, columns, [&](Index i, Index j) { return conj_of(value_of((*this)(i, j))); });
  }
  Matrix adjoint_if(bool wanted) const { return turned_if(wanted).conjugated_if(wanted); }
  // With this value above the diagonal.
  Matrix lower(double above) const {
    return of(rows, columns,
              [&](Index i, Index j) { return j <= i ? (*this)(i, j) : from_double<T>(above); });
  }
};

template <class T>
using Batch = std::vector<Matrix<T>>;

template <class T, class Change>
Batch<T> each_of(Batch<T> batch, const Change& change) {
  for (Matrix<T>& matrix : batch) matrix = change(matrix);
  return batch;
}

// A lower triangle that is well conditioned, also with ones on its diagonal.
template <class T>
Matrix<T> random_triangle(Index n, std::uint64_t seed) {
  const auto entries = Matrix<T>::random(n, n, seed);
  return Matrix<T>::of(n, n, [&](Index i, Index j) {
    const Wide<T> entry = value_of(entries(i, j));
    return j > i ? 0 : j == i ? (2.0 + entry) * random_phase<T>(seed + 1, i) : entry / std::sqrt(n);
  });
}

template <class T>
Matrix<T> lapack_factor(Matrix<T> symmetric) {
  EXPECT_EQ(lapack_cholesky(symmetric.values.data(), symmetric.rows), 0);
  return symmetric.adjoint_if(true).lower(0);
}

inline std::vector<Family> every_family() {
  std::vector<Family> families(std::begin(all_families), std::end(all_families));
  families.insert(families.end(), std::begin(structured_families), std::end(structured_families));
  return families;
}

enum class Stacking {
  batch,    // (batch, rows, columns)
  entries,  // The square matrices of a mixed batch.
  rows,     // Its right-hand sides.
};

template <class T>
class Uploaded {
 public:
  Uploaded(const Target& target, const Batch<T>& batch, Layout layout,
           Stacking stacking = Stacking::batch)
      : given_(batch), array_(target, extents(batch, stacking), layout) {
    std::vector<T> all;
    for (const Matrix<T>& matrix : batch)
      all.insert(all.end(), matrix.values.begin(), matrix.values.end());
    array_.set(all);
  }

  Strided<T, 3> operator*() const { return *array_; }

  Batch<T> get() const {
    const std::vector<T> all = array_.get();
    const T* next = all.data();
    Batch<T> batch = given_;
    for (Matrix<T>& matrix : batch) {
      std::copy_n(next, matrix.values.size(), matrix.values.begin());
      next += matrix.values.size();
    }
    return batch;
  }

  void expect_unchanged() const { EXPECT_TRUE(same_bits(get(), given_)) << "an input was written"; }

  static bool same_bits(const Batch<T>& a, const Batch<T>& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const auto& x, const auto& y) {
      return support::same_bits(x.values, y.values);
    });
  }

 private:
  static std::array<Index, 3> extents(const Batch<T>& batch, Stacking stacking) {
    Index rows = 0;
    Index entries = 0;
    for (const Matrix<T>& matrix : batch) {
      rows += matrix.rows;
      entries += matrix.rows * matrix.columns;
    }
    if (stacking == Stacking::entries) return {1, 1, entries};
    if (stacking == Stacking::rows) return {1, rows, batch[0].columns};
    return {static_cast<Index>(batch.size()), batch[0].rows, batch[0].columns};
  }

  Batch<T> given_;
  Array<T, 3> array_;
};

// One matrix that serves a batch of this size, or the batch as it is.
template <class T>
Strided<T, 3> serving(Strided<T, 3> matrices, Index batch) {
  if (matrices.extent[0] != batch) matrices.stride[0] = 0;
  matrices.extent[0] = batch;
  return matrices;
}

// Orders on both sides of every kernel's limits.
inline constexpr Index edge_orders[] = {1,  2,  7,  8,  9,   16,  17,  32,  33,
                                        48, 49, 64, 65, 100, 128, 129, 256, 258};

// Enough to fill several blocks, and the lanes of a host's vectors.
constexpr Index batch_for(Index n) { return n <= 17 ? 37 : n <= 33 ? 18 : 2; }

// With several groups of like order on a GPU.
inline std::vector<int> mixed_orders() {
  std::vector<int> orders = {270, 0, 131, 128, 1};
  for (int at = 0; at < 600; ++at)
    orders.push_back(static_cast<int>(random_bits(7, at) % (at < 60 ? 70 : 13)));
  return orders;
}

// How many times the size of its operands a call may borrow, beside 64 MiB.
template <class T>
inline constexpr int copies_allowed = is_complex<T> ? 8 : 1;

class FamilyFixture : public OnTarget {
 protected:
  template <class T>
  MixedOrders mix_if(bool mixed, const Batch<T>& batch) const {
    std::vector<int> orders;
    for (const Matrix<T>& matrix : batch) orders.push_back(static_cast<int>(matrix.rows));
    return mixed ? target().mix(orders) : MixedOrders{};
  }

  static Layout random_layout(std::uint64_t seed, std::uint64_t position) {
    return all_layouts[random_bits(seed, position) % std::size(all_layouts)];
  }
};

}  // namespace kiln::support
