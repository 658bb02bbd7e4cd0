#include "runtime/select.hpp"

#include <kiln/cuda/cholesky_logdet.hpp>

#include "solve/kernels.hpp"

namespace kiln::cuda {

Choice select_solve(const SolveShape& shape, const Device& device) {
  if (!runs_generic_kernels(device)) return too_old;
  if (shape.n > INT_MAX / 2 || shape.batch > max_blocks / std::max<Index>(1, shape.columns))
    return too_large;
  // The tile kernel works in fp64, which other devices run at a small part of fp32's rate.
  const bool tiles = shape.element_bytes == sizeof(double) || device.capability == 80 ||
                     device.capability == 90 || device.capability == 100;
  const bool small = shape.n <= largest_staged && shape.sweeps == Sweeps::both;
  if (!small && !tiles) return decline("large or one-way float solves need fast fp64 tensor cores");
  const bool wide = shape.n > 32 && shape.columns >= 16;
  return first_in_service(
      device,
      {{KernelId::solve_tiles, tiles && (wide || !small), static_cast<int>(SolveVariant::tiles)},
       {KernelId::solve_staged, small, static_cast<int>(SolveVariant::staged)}});
}

Choice select_logdet(Index batch, const Device& device) {
  if (!runs_generic_kernels(device)) return too_old;
  return batch > max_blocks ? too_large : first_in_service(device, {{KernelId::logdet}});
}

}  // namespace kiln::cuda
