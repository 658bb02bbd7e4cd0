#pragma once

// Batch-fastest products, with a matrix in each lane.

#include "blocks/prefetch.hpp"

namespace kiln::host {
namespace {

// A vector's worth of matrices, from `first` on.
template <class T>
class InterleavedProducts {
 public:
  InterleavedProducts(const BatchedGemmProblem<T, T>& p, Index first)
      : p_(p), first_(first), count_(static_cast<int>(smaller(lanes<T>, p.batch() - first))) {}

  void run() const {
    for (Index i = 0; i < p_.m(); i += rows) {
      for (Index j = 0; j < p_.n(); j += columns) multiply_patch(i, j);
    }
  }

 private:
  static constexpr int rows = 4;
  static constexpr int columns = patch_rows / 2;
  static constexpr Index run_length = 16;  // The terms of a partial sum.
  // Each entry is a stream of its own, and the processor follows only a few.
  static constexpr Index ahead_bytes = 2 * line_bytes;

  KILN_INLINE Vec<T> entry(const Strided<const T, 3>& x, Index i, Index j) const {
    const T* const from = &x(first_, smaller(i, x.extent[1] - 1), smaller(j, x.extent[2] - 1));
    prefetch(from, ahead_bytes);
    return x.stride[0] == 0 ? broadcast(*from) : load_masked(from, count_);
  }

  void multiply_patch(Index row, Index column) const {
    Vec<T> total[rows * columns];
    std::fill_n(total, rows * columns, zeros<T>());
    for (Index first = 0; first < p_.k(); first += run_length) {
      Vec<T> sum[rows * columns];
      KILN_UNROLLED
      for (Vec<T>& each : sum) each = zeros<T>();
      for (Index k = first; k < smaller(first + run_length, p_.k()); ++k) {
        Vec<T> right[columns];
        KILN_UNROLLED
        for (int j = 0; j < columns; ++j) right[j] = entry(p_.b, k, column + j);
        KILN_UNROLLED
        for (int i = 0; i < rows; ++i) {
          const Vec<T> left = entry(p_.a, row + i, k);
          KILN_UNROLLED
          for (int j = 0; j < columns; ++j)
            sum[i * columns + j] = multiply_add(left, right[j], sum[i * columns + j]);
        }
      }
      KILN_UNROLLED
      for (int at = 0; at < rows * columns; ++at) total[at] = total[at] + sum[at];
    }
    for (Index i = 0; i < smaller(rows, p_.m() - row); ++i) {
      for (Index j = 0; j < smaller(columns, p_.n() - column); ++j)
        store_entry(&p_.c(first_, row + i, column + j), total[i * columns + j]);
    }
  }

  KILN_INLINE void store_entry(T* to, Vec<T> sum) const {
    prefetch(to, ahead_bytes);
    Vec<T> v = broadcast(p_.alpha) * sum;
    if (p_.beta != 0) v = multiply_add(broadcast(p_.beta), load_masked(to, count_), v);
    store_masked(to, v, count_);
  }

  const BatchedGemmProblem<T, T>& p_;
  Index first_;
  int count_;
};

}  // namespace
}  // namespace kiln::host
