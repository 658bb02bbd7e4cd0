#include "runtime/select.hpp"

#include "gemv/sm100.hpp"

namespace kiln::cuda {

Choice select_gemv(const GemvShape& shape, const Device& device) {
  if (!runs_generic_kernels(device)) return too_old;
  if (shape.batch * shape.m > max_blocks || shape.k > INT_MAX) return too_large;
  const bool reads = shape.batch * shape.m * shape.k > 0;
  if (reads && (shape.value_alignment < nvfp4_block_bytes || shape.scale_alignment == 0)) {
    return decline(
        "the kernel needs contiguous rows, with values aligned to 8 bytes, and tiled scales and an "
        "unquantised vector to 16");
  }
  const auto loads = [&](int blocks) {
    return shape.k % (Index{blocks} * nvfp4_block) == 0 &&
           shape.value_alignment >= blocks * nvfp4_block_bytes && shape.scale_alignment >= blocks;
  };
  const bool converts = device.capability == 100 && !shape.float_vector && !shape.bfloat16_vector;
  // Up to here a warp's narrower loads already cover a row in one step.
  constexpr Index short_row = 32 * 2 * nvfp4_block;
  return first_in_service(
      device, {{KernelId::sm100_gemv_32_byte, converts && loads(4) && shape.k > short_row,
                sm100::gemv_variants + 4},
               {KernelId::sm100_gemv_16_byte, converts && loads(2), sm100::gemv_variants + 2},
               {KernelId::sm100_gemv_8_byte, converts, sm100::gemv_variants + 1},
               // Two blocks of floats would take too many registers.
               {KernelId::gemv_16_byte, !shape.float_vector && loads(2), 2},
               {KernelId::gemv_8_byte, true, 1}});
}

}  // namespace kiln::cuda
