#pragma once

// A single product of floats or doubles, on the kernels of the batched GEMM.

#include "batched_gemm/kernels.hpp"

namespace kiln::cuda::real_gemm {

Planner<ops::Gemm> plan_tiles, plan_paired_tiles, plan_fragments;
Launcher<ops::Gemm> launch_fragments;
std::string fragments_suffix(const Plan& plan);

template <Launcher<ops::BatchedGemm> launch_batch>
cudaError_t launch_tiles(Any<ops::Gemm> problem, const Plan& plan, const Queue& queue) {
  return problem.visit(
      [&](const auto& p) { return launch_batch(detail::as_batch(p), plan, queue); });
}

}  // namespace kiln::cuda::real_gemm
