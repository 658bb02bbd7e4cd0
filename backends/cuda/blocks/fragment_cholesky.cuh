#pragma once

// A warp factors an 8 by 8 core matrix, or solves against one, in the type's own arithmetic. It
// eliminates as for L·D·Lᴴ and scales the columns by 1/√D last, so that no pivot waits for a root.

#include "blocks/fragment.cuh"
#include "blocks/root.cuh"
#include "blocks/scalar.cuh"

namespace kiln::cuda {

template <class T>
__device__ Pair<T> from_lane(const Pair<T>& x, int lane, int width = warp_size) {
  return {{from_lane(x.at[0], lane, width), from_lane(x.at[1], lane, width)}};
}

// Eliminates the first of two columns from the second.
template <class T>
__device__ Pair<T> reduced(const Pair<T>& x, T multiplier) {
  return {{x.at[0], minus_term(x.at[1], x.at[0], multiplier)}};
}

template <class T>
__device__ Pair<T> times(const Pair<T>& x, const Pair<Real<T>>& y) {
  return {{x.at[0] * y.at[0], x.at[1] * y.at[1]}};
}

// x − y·[even; odd]ᴴ, where `even` and `odd` are the multipliers in the rows of x's two columns.
template <class T>
__device__ Pair<T> eliminated(const Pair<T>& x, const Pair<T>& y, const Pair<T>& even,
                              const Pair<T>& odd) {
  return {{minus_term(minus_term(x.at[0], y.at[0], even.at[0]), y.at[1], even.at[1]),
           minus_term(minus_term(x.at[1], y.at[0], odd.at[0]), y.at[1], odd.at[1])}};
}

// Keeps the compiler from moving the work that makes this into a branch, which would cost more than
// the work that it skips.
template <class T>
__device__ Pair<T> in_every_lane(Pair<T> x) {
  if constexpr (detail::is_complex<T>) {
    for (T& number : x.at) {
      const auto parts = in_every_lane(Pair<Real<T>>{{number.re, number.im}});
      number = {parts.at[0], parts.at[1]};
    }
  } else if constexpr (sizeof(T) == 4) {
    asm volatile("" : "+f"(x.at[0]), "+f"(x.at[1]));
  } else {
    asm volatile("" : "+d"(x.at[0]), "+d"(x.at[1]));
  }
  return x;
}

// Factors the lower triangle of x[0], and solves any further core matrices against it. Returns the
// multipliers with 1/√pivot on their diagonal, as `substitute` takes them. x[0] is left as the
// factor with the pivots on its diagonal.
//
// A step takes two columns. Each lane fetches them raw for the rows that it needs and reduces them
// itself, so the step waits for one exchange only. It reduces its own columns last.
template <class T, int Cores>
__device__ __forceinline__ Pair<T> factor_core_matrix(Pair<T> (&x)[Cores], Lane lane) {
  using R = Real<T>;
  const int column = lane.column();
  Pair<R> own_pivots{};
  T own_multiplier = 0;
#pragma unroll
  for (int j = 0; j < core_size; j += 2) {
    const R pivot = from_lane(real_part(x[0].at[0]), 4 * j + j / 2);
    const Pair<T> next_row = from_lane(x[0], 4 * (j + 1) + j / 2);
    const Divisor<R> first(pivot);
    const T multiplier = first.divide(next_row.at[0]);
    const R next_pivot = real_part(reduced(next_row, multiplier).at[1]);
    if (j == 0 || column == j) {
      own_pivots = {{pivot, next_pivot}};
      own_multiplier = multiplier;
    }
    if (j + 2 == core_size) break;

    const Divisor<R> second(next_pivot);
    const auto multipliers_in = [&](int row) {
      const Pair<T> entries = reduced(from_lane(x[0], 4 * row + j / 2), multiplier);
      return in_every_lane(
          Pair<T>{{first.divide(R{1}) * entries.at[0], second.divide(entries.at[1])}});
    };
    const Pair<T> even = multipliers_in(column);
    const Pair<T> odd = multipliers_in(column + 1);
#pragma unroll
    for (Pair<T>& pair : x) {
      const Pair<T> entries = in_every_lane(reduced(from_lane(pair, j / 2, 4), multiplier));
      if (column > j) pair = eliminated(pair, entries, even, odd);
    }
  }
  const Pair<R> scales{{inverse_root(own_pivots.at[0]), inverse_root(own_pivots.at[1])}};
  Pair<T> multipliers = reduced(x[0], own_multiplier);
#pragma unroll
  for (Pair<T>& pair : x) pair = times(reduced(pair, own_multiplier), scales);
#pragma unroll
  for (int e = 0; e < 2; ++e) {
    const bool on_diagonal = lane.row() == column + e;
    const T multiplier = Divisor<R>(own_pivots.at[e]).divide(multipliers.at[e]);
    multipliers.at[e] = on_diagonal ? T{scales.at[e]} : multiplier;
    if (on_diagonal) x[0].at[e] = own_pivots.at[e];
  }
  return multipliers;
}

// What `factor_core_matrix` left in x[0], as a triangle of L. A bad pivot gives NaN.
template <class T>
__device__ Pair<T> with_roots(Pair<T> x, Lane lane) {
  const int row = lane.row();
  const T root = root_of_normal(real_part(row % 2 == 0 ? x.at[0] : x.at[1])).value;
#pragma unroll
  for (int e = 0; e < 2; ++e)
    x.at[e] = lane.column() + e < row ? x.at[e] : lane.column() + e == row ? root : T{0};
  return x;
}

// The first row of a factored core matrix whose pivot was bad, or a negative number.
template <class T>
__device__ int first_failure(const Pair<T>& factor, Lane lane) {
  const auto entry = real_part(lane.row() % 2 == 0 ? factor.at[0] : factor.at[1]);
  const bool failed = lane.column() / 2 == lane.row() / 2 && !(entry > 0);
  return (__ffs(__ballot_sync(all_lanes, failed)) - 1) >> 2;
}

// Where a lane keeps its pair of pivots in memory. Column by column, `substitute` reads them
// without bank conflicts.
inline __device__ int pivots_place(Lane lane) { return lane.column() / 2 * core_size + lane.row(); }

// x ← x·L⁻ᴴ, given the 32 pairs that `factor_core_matrix` returned. Multiplying by L's inverse
// would be quicker, but loses digits where neighbouring rows of the matrix are nearly alike.
template <class T, int Cores>
__device__ __forceinline__ void substitute_cores(Pair<T> (&x)[Cores], const Pair<T>* pivots,
                                                 Lane lane) {
  const int column = lane.column();
  // The two rows of multipliers that belong to the lane's columns, at column j.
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
  const T multiplier = diagonal.core[1].at[0];
#pragma unroll
  for (int j = 0; j + 2 < core_size; j += 2) {
    const Fragment<T> rows = rows_at(j);
#pragma unroll
    for (Pair<T>& pair : x) {
      const Pair<T> entries = from_lane(reduced(pair, multiplier), j / 2, 4);
      if (column > j) pair = eliminated(pair, entries, rows.core[0], rows.core[1]);
    }
  }
  const Pair<Real<T>> scales{
      {real_part(diagonal.core[0].at[0]), real_part(diagonal.core[1].at[1])}};
#pragma unroll
  for (Pair<T>& pair : x) pair = times(reduced(pair, multiplier), scales);
}

template <class T>
__device__ __forceinline__ Fragment<T> substitute(Fragment<T> x, const Pair<T>* pivots, Lane lane) {
  substitute_cores(x.core, pivots, lane);
  return x;
}

}  // namespace kiln::cuda
