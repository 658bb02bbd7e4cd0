#pragma once

#include "gemm/plan.hpp"

namespace kiln::cuda {

// Those of the GEMM kernel for this compute capability.
inline std::vector<Tiling> unsplit_tilings(int capability) {
  const auto a = row_major(static_cast<half*>(nullptr), 64, 64);
  const auto chosen = table<ops::Gemm>().select(GemmProblem<half, half>{a, a, a}, {capability, 1});
  return chosen.plan.parameters<GemmLaunch>().kernel->unsplit_tilings({capability, 1});
}

}  // namespace kiln::cuda
