#pragma once

// A warp solves against an 8 by 8 triangle on the fp64 tensor cores. Right-hand sides are the rows
// of a fragment and unknowns its columns, so a product's result is the next one's operand as it
// lies.

#include "blocks/fragment_cholesky.cuh"

namespace kiln::cuda {

// A triangle and its inverse. Multiplying by the inverse loses digits in proportion to the
// triangle's condition. Floats have them to spare in fp64, and doubles win them back by refinement.
template <class T>
struct PivotBlock {
  Pair<double> triangle, minus_inverse;

  __device__ PivotBlock(const Pair<double>& its_triangle, const Pair<double>& its_minus_inverse)
      : triangle(its_triangle), minus_inverse(its_minus_inverse) {}

  __device__ explicit PivotBlock(const Pair<double>& its_triangle) : triangle(its_triangle) {
    const int own = lane_row();
    Pair<double> inverse{{lane_column() == own ? 1.0 : 0.0, lane_column() + 1 == own ? 1.0 : 0.0}};
    const Pair<double> around = from_lane(triangle, own / 2, 4);
    const double scale = 1 / (own % 2 == 0 ? around.at[0] : around.at[1]);
#pragma unroll
    for (int j = 0; j + 1 < core_size; ++j) {
      const double factor = __shfl_sync(all_lanes, triangle.at[j % 2], j / 2, 4);
      const Pair<double> finished = from_lane(
          Pair<double>{{inverse.at[0] * scale, inverse.at[1] * scale}}, 4 * j + lane_index() % 4);
#pragma unroll
      for (int e = 0; e < 2; ++e) {
        if (own > j) inverse.at[e] = fma(-factor, finished.at[e], inverse.at[e]);
      }
    }
    minus_inverse = {{-inverse.at[0] * scale, -inverse.at[1] * scale}};
    // An infinite pivot makes its unknown 0, and refinement must not multiply the two.
    if (scale == 0 && lane_column() / 2 == own / 2)
      (own % 2 == 0 ? triangle.at[0] : triangle.at[1]) = 0;
  }

  __device__ Fragment<double> solve(const Fragment<double>& b) const {
    const Fragment<double> x = minus_product({}, b, minus_inverse);
    if constexpr (sizeof(T) == 4)
      return x;
    else
      return minus_product(x, minus_product(b, x, triangle), minus_inverse);
  }
};

}  // namespace kiln::cuda
