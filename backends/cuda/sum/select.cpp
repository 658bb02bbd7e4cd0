#include "runtime/select.hpp"

#include <kiln/cuda/sum.hpp>

namespace kiln::cuda {

Choice select_sum(Index n, const Device& device, bool packed) {
  constexpr Index smallest_chunk = 4096;
  if (!runs_generic_kernels(device)) return too_old;
  if (n > (max_blocks - 1) * smallest_chunk) return too_large;
  return first_in_service(
      device, {{KernelId::sm100_sum, device.capability == 100 && packed, 1}, {KernelId::sum}});
}

}  // namespace kiln::cuda
