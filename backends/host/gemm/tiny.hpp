#pragma once

// Products so small that the loops around a patch would take longer than its arithmetic. A vector's
// width of b stays in registers, and the rows of a pass by it.

#include "blocks/prefetch.hpp"

namespace kiln::host {
namespace {

inline constexpr int largest_tiny = 8;

// c must not be read: a masked load would wait for the store to the row before.
template <class T>
bool is_tiny(const BatchedGemmProblem<T, T>& p) {
  return std::max({p.m(), p.n(), p.k()}) <= largest_tiny && p.beta == 0 &&
         (has_contiguous_rows(p.b) || p.b.stride[1] == 1);
}

// To the same entry of a matrix that is a few kilobytes on.
template <class U>
Index bytes_ahead(const Strided<U, 3>& all) {
  const Index pitch = all.stride[0] * Index{sizeof(U)};
  return pitch == 0 ? 0 : round_up(2048, pitch);
}

// `count` columns of b, as a vector for each row. Its contiguous lines are `pitch` apart.
template <bool ByRows, class T, int Depth>
KILN_INLINE void load_right(const T* b, Index pitch, int count, Index ahead,
                            Vec<T> (&right)[Depth]) {
  const auto line = [&](int at, int first, int length) KILN_INLINED {
    prefetch<1>(b + at * pitch, ahead);
    return load_masked(b + at * pitch + first, length);
  };
  KILN_UNROLLED
  for (int k = 0; k < Depth; k += ByRows ? 1 : lanes<T>) {
    if constexpr (ByRows) {
      right[k] = line(k, 0, count);
    } else {
      const int rows = std::min(Depth - k, int{lanes<T>});
      Vec<T> square[lanes<T>];
      KILN_UNROLLED
      for (int j = 0; j < lanes<T>; ++j)
        square[j] = j < largest_tiny && j < count ? line(j, k, rows) : zeros<T>();
      transpose(square);
      KILN_UNROLLED
      for (int i = 0; i < rows; ++i) right[k + i] = square[i];
    }
  }
}

template <bool ByRows, class T, int Depth = largest_tiny>
void multiply_at_depth(const BatchedGemmProblem<T, T>& given) {
  if constexpr (Depth > 1) {
    if (given.k() < Depth) return multiply_at_depth<ByRows, T, Depth - 1>(given);
  }
  const BatchedGemmProblem<T, T> p = given;  // A store to c might alias the original.
  const Index a_ahead = bytes_ahead(p.a), b_ahead = bytes_ahead(p.b), c_ahead = bytes_ahead(p.c);
  for (Index matrix = 0; matrix < p.batch(); ++matrix) {
    for (Index j = 0; j < p.n(); j += lanes<T>) {
      const int count = static_cast<int>(smaller(lanes<T>, p.n() - j));
      Vec<T> right[Depth];
      load_right<ByRows>(&p.b(matrix, 0, j), p.b.stride[ByRows ? 1 : 2], count, b_ahead, right);
      const T* a = &p.a(matrix, 0, 0);
      T* c = &p.c(matrix, 0, 0) + j;
      for (Index i = 0; i < p.m(); ++i, a += p.a.stride[1], c += p.c.stride[1]) {
        prefetch<1>(a, a_ahead);
        prefetch<1>(c, c_ahead);
        Vec<T> sum = zeros<T>();
        KILN_UNROLLED
        for (int k = 0; k < Depth; ++k)
          sum = multiply_add(broadcast(a[k * p.a.stride[2]]), right[k], sum);
        store_first(c, broadcast(p.alpha) * sum, count);
      }
    }
  }
}

template <class T>
void multiply_tiny(const BatchedGemmProblem<T, T>& p) {
  has_contiguous_rows(p.b) ? multiply_at_depth<true>(p) : multiply_at_depth<false>(p);
}

}  // namespace
}  // namespace kiln::host
