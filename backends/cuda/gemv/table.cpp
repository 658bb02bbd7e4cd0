#include "runtime/table.hpp"

#include <kiln/cuda/shapes.hpp>

namespace kiln::cuda {

// The plan's parameter is the number of 16-value blocks that a thread loads at once.
Launcher<ops::Gemv> launch_gemv;
namespace sm100 {
Launcher<ops::Gemv> launch_gemv;
}
namespace sm120 {
Launcher<ops::Gemv> launch_gemv;
}

namespace {

GemvShape shape_of(Any<ops::Gemv> problem) {
  return problem.visit([](const auto& p) { return cuda::shape_of(p); });
}

Plan plan_loads(const GemvShape& shape, int blocks) {
  if (shape.batch * shape.m > max_blocks || shape.k > INT_MAX) return too_large();
  const bool reads = shape.batch * shape.m * shape.k > 0;
  if (reads && (shape.value_alignment < nvfp4_block_bytes || shape.scale_alignment == 0)) {
    return Plan::decline(
        "the kernel needs contiguous rows, with values aligned to 8 bytes, and tiled scales and an "
        "unquantised vector to 16");
  }
  const bool aligned = shape.k % (Index{blocks} * nvfp4_block) == 0 &&
                       shape.value_alignment >= blocks * nvfp4_block_bytes &&
                       shape.scale_alignment >= blocks;
  return Plan::accept(0, blocks).only_if(blocks == 1 || aligned);
}

template <int Blocks>
Plan plan_generic(Any<ops::Gemv> problem, const Device& /*device*/) {
  const GemvShape shape = shape_of(problem);
  // Two blocks of floats would take too many registers.
  return plan_loads(shape, Blocks).only_if(Blocks == 1 || !shape.float_vector);
}

// The hardware converts e2m1 to half only.
template <int Blocks>
Plan plan_converting(Any<ops::Gemv> problem, const Device& /*device*/) {
  const GemvShape shape = shape_of(problem);
  // Up to here a warp's narrower loads already cover a row in one step.
  constexpr Index short_row = 32 * 2 * nvfp4_block;
  return plan_loads(shape, Blocks)
      .only_if(!shape.float_vector && !shape.bfloat16_vector &&
               (Blocks < 4 || shape.k > short_row));
}

constexpr bool is_12_x(const Device& device) { return device.capability / 10 == 12; }

constexpr Row<ops::Gemv> rows[] = {
    {"kiln::cuda::sm100::gemv_32_byte", in_family_100, plan_converting<4>, sm100::launch_gemv},
    {"kiln::cuda::sm100::gemv_16_byte", in_family_100, plan_converting<2>, sm100::launch_gemv},
    {"kiln::cuda::sm100::gemv_8_byte", in_family_100, plan_converting<1>, sm100::launch_gemv},
    {"kiln::cuda::sm120::gemv_32_byte", is_12_x, plan_converting<4>, sm120::launch_gemv},
    {"kiln::cuda::sm120::gemv_16_byte", is_12_x, plan_converting<2>, sm120::launch_gemv},
    {"kiln::cuda::sm120::gemv_8_byte", is_12_x, plan_converting<1>, sm120::launch_gemv},
    {"kiln::cuda::gemv_16_byte", since<80>, plan_generic<2>, launch_gemv},
    {"kiln::cuda::gemv_8_byte", since<80>, plan_generic<1>, launch_gemv},
};

}  // namespace

template <>
Table<ops::Gemv> table<ops::Gemv>() {
  return {rows, too_old<ops::Gemv>};
}

}  // namespace kiln::cuda
