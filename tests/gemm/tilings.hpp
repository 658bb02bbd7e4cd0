#pragma once

#include "gemm/sm100/configs.hpp"

namespace kiln::cuda {

// Those of the GEMM kernels for this compute capability, but for retired pairs.
inline std::vector<Tiling> unsplit_tilings(int capability) {
  const auto a = row_major(static_cast<half*>(nullptr), 64, 64);
  const auto chosen = table<ops::Gemm>().select(GemmProblem<half, half>{a, a, a}, {capability, 1});
  auto tilings = chosen.plan.parameters<GemmLaunch>().kernel->unsplit_tilings({capability, 1});
  if (chosen.row->name == "kiln::cuda::sm100::gemm" &&
      why_retired({}, "kiln::cuda::sm100::paired_gemm").empty()) {
    for (const Tiling& tiling : sm100::paired_tilings({})) tilings.push_back(tiling);
  }
  return tilings;
}

}  // namespace kiln::cuda
