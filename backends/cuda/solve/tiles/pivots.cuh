#pragma once

// A warp solves against a 16 by 16 triangle on the fp64 tensor cores. Right-hand sides are the rows
// of a fragment and unknowns its columns, so a product's result is the next one's operand as it
// lies.

#include "blocks/fragment_cholesky.cuh"

namespace kiln::cuda {

// An 8 by 8 triangle and its inverse. Multiplying by the inverse loses digits in proportion to the
// triangle's condition. Floats have them to spare in fp64, and doubles win them back by refinement.
template <class T>
class PivotBlock {
 public:
  // The identity stands in for what lies outside the matrix.
  __device__ PivotBlock(const Strided<const T, 2>& l, int first) {
    const int row = first + lane_row();
    Pair<double> inverse;
#pragma unroll
    for (int e = 0; e < 2; ++e) {
      const int column = first + lane_column() + e;
      inverse.at[e] = column == row;
      triangle_.at[e] = column <= row && row < l.extent[0] ? l(row, column) : inverse.at[e];
    }
    const int own = lane_row();
    const Pair<double> around = from_lane(triangle_, own / 2, 4);
    const double scale = 1 / (own % 2 == 0 ? around.at[0] : around.at[1]);
#pragma unroll
    for (int j = 0; j + 1 < core_size; ++j) {
      const double factor = __shfl_sync(all_lanes, triangle_.at[j % 2], j / 2, 4);
      const Pair<double> finished = from_lane(
          Pair<double>{{inverse.at[0] * scale, inverse.at[1] * scale}}, 4 * j + lane_index() % 4);
#pragma unroll
      for (int e = 0; e < 2; ++e) {
        if (own > j) inverse.at[e] = fma(-factor, finished.at[e], inverse.at[e]);
      }
    }
    minus_inverse_ = {{-inverse.at[0] * scale, -inverse.at[1] * scale}};
    // An infinite pivot makes its unknown 0, and refinement must not multiply the two.
    if (scale == 0 && lane_column() / 2 == own / 2)
      (own % 2 == 0 ? triangle_.at[0] : triangle_.at[1]) = 0;
  }

  __device__ Fragment<double> solve(const Fragment<double>& b) const {
    const Fragment<double> x = minus_product({}, b, minus_inverse_);
    if constexpr (sizeof(T) == 4)
      return x;
    else
      return minus_product(x, minus_product(b, x, triangle_), minus_inverse_);
  }

 private:
  Pair<double> triangle_, minus_inverse_;
};

template <class T>
class Pivots {
 public:
  __device__ Pivots(const Strided<const T, 2>& l, int first)
      : upper_(l, first), lower_(l, first + core_size) {
    const int row = first + core_size + lane_row();
#pragma unroll
    for (int e = 0; e < 2; ++e)
      between_.at[e] = row < l.extent[0] ? l(row, first + lane_column() + e) : 0;
  }

  __device__ void solve(Fragment<double> (&x)[2]) const {
    x[0] = upper_.solve(x[0]);
    x[1] = lower_.solve(minus_product(x[1], x[0], between_));
  }

 private:
  PivotBlock<T> upper_, lower_;
  Pair<double> between_;
};

}  // namespace kiln::cuda
