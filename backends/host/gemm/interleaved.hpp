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

  // `Count` rows of an operand (batch, rows, k), a column at a time. Rows past the last repeat it.
  template <int Count>
  class Columns {
   public:
    KILN_INLINE Columns(const Strided<const T, 3>& x, Index matrix, Index row)
        : next_(&x(matrix, 0, 0)), step_(x.stride[2]), is_shared_(x.stride[0] == 0) {
      KILN_UNROLLED
      for (int i = 0; i < Count; ++i) row_[i] = smaller(row + i, x.extent[1] - 1) * x.stride[1];
    }

    KILN_INLINE void take(Vec<T> (&column)[Count], int matrices) {
      if (is_shared_) {
        KILN_UNROLLED
        for (int i = 0; i < Count; ++i) column[i] = broadcast(next_[row_[i]]);
      } else {
        KILN_UNROLLED
        for (int i = 0; i < Count; ++i) {
          prefetch(next_ + row_[i], ahead_bytes);
          column[i] = load_masked(next_ + row_[i], matrices);
        }
      }
      next_ += step_;
    }

   private:
    const T* next_;
    Index step_, row_[Count];
    bool is_shared_;
  };

  void multiply_patch(Index row, Index column) const {
    Columns<rows> a(p_.a, first_, row);
    Columns<columns> b(transposed(p_.b), first_, column);
    Vec<T> total[rows * columns];
    KILN_UNROLLED
    for (Vec<T>& each : total) each = zeros<T>();
    for (Index first = 0; first < p_.k(); first += run_length) {
      Vec<T> sum[rows * columns];
      KILN_UNROLLED
      for (Vec<T>& each : sum) each = zeros<T>();
      for (Index k = first; k < smaller(first + run_length, p_.k()); ++k) {
        Vec<T> left[rows], right[columns];
        a.take(left, count_);
        b.take(right, count_);
        KILN_UNROLLED
        for (int at = 0; at < rows * columns; ++at)
          sum[at] = multiply_add(left[at / columns], right[at % columns], sum[at]);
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
    store_first(to, v, count_);
  }

  const BatchedGemmProblem<T, T>& p_;
  Index first_;
  int count_;
};

}  // namespace
}  // namespace kiln::host
