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

// Keeps the compiler from moving the work that makes this into a branch, which would cost more than
// the work that it skips.
template <class T>
__device__ Pair<T> in_every_lane(Pair<T> x) {
  if constexpr (sizeof(T) == 4) {
    asm volatile("" : "+f"(x.at[0]), "+f"(x.at[1]));
  } else {
    asm volatile("" : "+d"(x.at[0]), "+d"(x.at[1]));
  }
  return x;
}

// Factors the lower triangle of x[0], and solves any further core matrices against it. Returns the
// factor with reciprocals on its diagonal, as `substitute` takes it. x[0] is left with the pivots
// there, whose roots nothing waits for.
//
// A step takes two columns. Each lane fetches them raw for the rows that it needs and solves them
// itself, so the step waits for one exchange only. It solves its own columns last.
template <class T, int Cores>
__device__ __forceinline__ Pair<T> factor_core_matrix(Pair<T> (&x)[Cores], Lane lane) {
  const int row = lane.row();
  const int column = lane.column();
  Corner<T> own{};
#pragma unroll
  for (int j = 0; j < core_size; j += 2) {
    const T pivot = __shfl_sync(all_lanes, x[0].at[0], 4 * j + j / 2);
    const Pair<T> next_row = from_lane(x[0], 4 * (j + 1) + j / 2);
    const T first = inverse_root(pivot);
    const T below = next_row.at[0] * first;
    const Corner<T> corner{first, below, inverse_root(fma(-below, below, next_row.at[1]))};
    if (j == 0 || column == j) own = corner;
    if (j + 2 == core_size) break;

    const Pair<T> even = in_every_lane(corner.solve(from_lane(x[0], 4 * column + j / 2)));
    const Pair<T> odd = in_every_lane(corner.solve(from_lane(x[0], 4 * (column + 1) + j / 2)));
#pragma unroll
    for (Pair<T>& pair : x) {
      const Pair<T> solved = in_every_lane(corner.solve(from_lane(pair, j / 2, 4)));
      if (column > j) pair = eliminated(pair, solved, even, odd);
    }
  }
  const Pair<T> raw = x[0];
#pragma unroll
  for (Pair<T>& pair : x) pair = own.solve(pair);
  Pair<T> pivots = x[0];
  if (row == column) {
    pivots.at[0] = own.first;
    x[0].at[0] = raw.at[0];
  }
  if (row == column + 1) {
    pivots.at[1] = own.second;
    x[0].at[1] = fma(-own.below, own.below, raw.at[1]);
  }
  return pivots;
}

// What `factor_core_matrix` left in x[0], as a triangle of L. The first bad pivot gives NaN.
template <class T>
__device__ Pair<T> with_roots(Pair<T> x, Lane lane) {
  const int row = lane.row();
  const T root = root_of_normal(row % 2 == 0 ? x.at[0] : x.at[1]).value;
#pragma unroll
  for (int e = 0; e < 2; ++e)
    x.at[e] = lane.column() + e < row ? x.at[e] : lane.column() + e == row ? root : 0;
  return x;
}

// The first row of a factored core matrix whose pivot was bad, or a negative number.
template <class T>
__device__ int first_failure(const Pair<T>& factor, Lane lane) {
  const T entry = lane.row() % 2 == 0 ? factor.at[0] : factor.at[1];
  const bool failed = lane.column() / 2 == lane.row() / 2 && !(entry > 0);
  return (__ffs(__ballot_sync(all_lanes, failed)) - 1) >> 2;
}

// Where a lane keeps its pair of pivots in memory. Column by column, `substitute` reads them
// without bank conflicts.
inline __device__ int pivots_place(Lane lane) { return lane.column() / 2 * core_size + lane.row(); }

// x·L⁻ᵀ, given the 32 pairs that `factor_core_matrix` returned. Multiplying by L's inverse would be
// quicker, but loses digits where neighbouring rows of the matrix are nearly alike.
template <class T>
__device__ __forceinline__ Fragment<T> substitute(Fragment<T> x, const Pair<T>* pivots, Lane lane) {
  const int column = lane.column();
  // The two rows of L that belong to the lane's columns, at column j.
  const auto rows_at = [&](int j) {
    const Pair<T>* const rows = pivots + j / 2 * core_size + column;
    if constexpr (sizeof(T) == 4) {
      const auto both = load_pack<4>(rows->at);
      return Fragment<T>{{{both.at[0], both.at[1]}, {both.at[2], both.at[3]}}};
    } else {
      return Fragment<T>{{rows[0], rows[1]}};
    }
  };
  const Fragment<T> diagonal = rows_at(column);
  const Corner<T> corner{diagonal.core[0].at[0], diagonal.core[1].at[0], diagonal.core[1].at[1]};
#pragma unroll
  for (int j = 0; j + 2 < core_size; j += 2) {
    const Fragment<T> rows = rows_at(j);
#pragma unroll
    for (Pair<T>& pair : x.core) {
      const Pair<T> solved = from_lane(corner.solve(pair), j / 2, 4);
      if (column > j) pair = eliminated(pair, solved, rows.core[0], rows.core[1]);
    }
  }
  return {{corner.solve(x.core[0]), corner.solve(x.core[1])}};
}

}  // namespace kiln::cuda
