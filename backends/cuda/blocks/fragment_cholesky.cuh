#pragma once

// A warp factors an 8 by 8 core matrix, or solves against one, in the type's own arithmetic.

#include "blocks/fragment.cuh"
#include "blocks/root.cuh"

namespace kiln::cuda {

template <class T>
__device__ Pair<T> from_lane(const Pair<T>& x, int lane, int width = warp_size) {
  return {
      {__shfl_sync(all_lanes, x.at[0], lane, width), __shfl_sync(all_lanes, x.at[1], lane, width)}};
}

// Without a branch, which would cost more than the work that it skips.
template <class T>
__device__ Pair<T> pick(bool first, const Pair<T>& a, const Pair<T>& b) {
  return {{first ? a.at[0] : b.at[0], first ? a.at[1] : b.at[1]}};
}

// A 2 by 2 factor, with reciprocals on its diagonal.
template <class T>
struct Corner {
  T first, below, second;

  __device__ Pair<T> solve(const Pair<T>& x) const {
    const T left = x.at[0] * first;
    return {{left, fma(-left, below, x.at[1]) * second}};
  }
};

// x − y·[even; odd]ᵀ, where `even` and `odd` belong to the rows of x's two columns.
template <class T>
__device__ Pair<T> eliminated(const Pair<T>& x, const Pair<T>& y, const Pair<T>& even,
                              const Pair<T>& odd) {
  return {{fma(-y.at[1], even.at[1], fma(-y.at[0], even.at[0], x.at[0])),
           fma(-y.at[1], odd.at[1], fma(-y.at[0], odd.at[0], x.at[1]))}};
}

// Factors the lower triangle of x[0], zeroes the rest of it, and solves any further core matrices
// against it. Returns the factor with reciprocals on its diagonal, as `substitute` takes it. The
// diagonal is NaN from the first bad pivot on.
//
// A step takes two columns. Each lane fetches them raw for the rows that it needs and solves them
// itself, so the step waits for one exchange only.
template <class T, int Cores>
__device__ __forceinline__ Pair<T> factor_core_matrix(Pair<T> (&x)[Cores]) {
  const int row = lane_row();
  const int column = lane_column();
  Root<T> diagonal{};
#pragma unroll
  for (int j = 0; j < core_size; j += 2) {
    const T pivot = __shfl_sync(all_lanes, x[0].at[0], 4 * j + j / 2);
    const Pair<T> next_row = from_lane(x[0], 4 * (j + 1) + j / 2);
    const Root<T> first = root_of_normal(pivot);
    const T below = next_row.at[0] * first.inverse;
    const Root<T> second = root_of_normal(fma(-below, below, next_row.at[1]));
    const Corner<T> corner{first.inverse, below, second.inverse};
    if (row == j) diagonal = first;
    if (row == j + 1) diagonal = second;

    if (j + 2 == core_size) {
#pragma unroll
      for (Pair<T>& pair : x) pair = pick(column == j, corner.solve(pair), pair);
      break;
    }
    const Pair<T> even = corner.solve(from_lane(x[0], 4 * column + j / 2));
    const Pair<T> odd = corner.solve(from_lane(x[0], 4 * (column + 1) + j / 2));
#pragma unroll
    for (Pair<T>& pair : x) {
      const Pair<T> own = corner.solve(from_lane(pair, j / 2, 4));
      pair = pick(column > j, eliminated(pair, own, even, odd), pick(column == j, own, pair));
    }
  }
  Pair<T> pivots;
#pragma unroll
  for (int e = 0; e < 2; ++e) {
    pivots.at[e] = column + e == row ? diagonal.inverse : x[0].at[e];
    x[0].at[e] = column + e < row ? x[0].at[e] : column + e == row ? diagonal.value : 0;
  }
  return pivots;
}

// The first row of a factored core matrix whose pivot was bad, or a negative number.
template <class T>
__device__ int first_failure(const Pair<T>& factor) {
  const T entry = lane_row() % 2 == 0 ? factor.at[0] : factor.at[1];
  const bool failed = lane_column() / 2 == lane_row() / 2 && !(entry > 0);
  return (__ffs(__ballot_sync(all_lanes, failed)) - 1) >> 2;
}

// x·L⁻ᵀ, given the 32 pairs that `factor_core_matrix` returned. Multiplying by L's inverse would be
// quicker, but loses digits where neighbouring rows of the matrix are nearly alike.
template <class T>
__device__ __forceinline__ Fragment<T> substitute(Fragment<T> x, const Pair<T>* pivots) {
  const int column = lane_column();
  const Pair<T>* const even = pivots + 4 * column;
  const Pair<T>* const odd = even + 4;
  const Pair<T> lower = odd[column / 2];
  const Corner<T> corner{even[column / 2].at[0], lower.at[0], lower.at[1]};
#pragma unroll
  for (int j = 0; j + 2 < core_size; j += 2) {
    const Pair<T> even_row = even[j / 2];
    const Pair<T> odd_row = odd[j / 2];
#pragma unroll
    for (Pair<T>& pair : x.core) {
      const Pair<T> solved = from_lane(corner.solve(pair), j / 2, 4);
      if (column > j) pair = eliminated(pair, solved, even_row, odd_row);
    }
  }
  return {{corner.solve(x.core[0]), corner.solve(x.core[1])}};
}

}  // namespace kiln::cuda
