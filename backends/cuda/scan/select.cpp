#include "runtime/select.hpp"

#include <kiln/cuda/scan.hpp>

namespace kiln::cuda {

Choice select_scan(const ScanShape& shape, const Device& device) {
  constexpr Index smallest_tile = 4096;
  if (!runs_generic_kernels(device)) return too_old;
  if (shape.n > max_blocks * smallest_tile) return too_large;
  if (!shape.total_is_like_y) return decline("the kernel needs total and y of one type");
  return first_in_service(device,
                          {{KernelId::sm100_scan, device.capability == 100, 1}, {KernelId::scan}});
}

}  // namespace kiln::cuda
