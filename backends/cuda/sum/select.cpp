#include "runtime/select.hpp"

#include <kiln/cuda/sum.hpp>

namespace kiln::cuda {

Choice select_sum(Index n, const Device& device) {
  constexpr Index smallest_chunk = 4096;
  if (!runs_generic_kernels(device)) return too_old;
  if (n > (max_blocks - 1) * smallest_chunk) return too_large;
  return {"kiln::cuda::sum", {}};
}

}  // namespace kiln::cuda
