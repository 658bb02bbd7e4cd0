#include "runtime/select.hpp"

#include <kiln/cuda/gemv.hpp>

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
  // Two blocks of floats would take too many registers.
  const bool pairs = !shape.float_vector && shape.k % (Index{2} * nvfp4_block) == 0 &&
                     shape.value_alignment >= 2 * nvfp4_block_bytes && shape.scale_alignment >= 2;
  if (pairs) return {"kiln::cuda::gemv_16_byte", {}, 2};
  return {"kiln::cuda::gemv_8_byte", {}, 1};
}

}  // namespace kiln::cuda
