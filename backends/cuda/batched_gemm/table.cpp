#include "batched_gemm/kernels.hpp"
#include "blocks/pairs.hpp"

namespace kiln::cuda {

template <>
Table<ops::Gemm> table<ops::Gemm>();

namespace {

// Large products of 16-bit operands go to the GEMM's own kernel, one after the other. They have
// one plan if all their matrices are aligned alike.
Plan plan_in_turn(Any<ops::BatchedGemm> problem, const Device& device) {
  return problem.visit([&](const auto& p) {
    const double terms = static_cast<double>(p.m() * p.n()) * static_cast<double>(p.k());
    const bool alike = (p.a.stride[0] | p.b.stride[0]) % 8 == 0;
    if (sizeof(*p.a.data) != 2 || p.c.size() == 0 || (p.batch() > 1 && (terms < 0x1p28 || !alike)))
      return Plan::accept().only_if(false);
    const auto chosen = table<ops::Gemm>().select(p.matrix(0), device);
    return Plan::accept(chosen.plan.workspace_bytes()).only_if(static_cast<bool>(chosen));
  });
}

cudaError_t launch_in_turn(Any<ops::BatchedGemm> problem, const Plan& /*plan*/,
                           const Queue& queue) {
  return problem.visit([&](const auto& p) {
    const auto chosen = table<ops::Gemm>().select(p.matrix(0), queue.device);
    for (Index matrix = 0; matrix < p.batch(); ++matrix)
      KILN_TRY(chosen.row->launch(p.matrix(matrix), chosen.plan, queue));
    return cudaSuccess;
  });
}

constexpr Row<ops::BatchedGemm> rows[] = {
    {"kiln::cuda::batched_gemm_lanes", since<80>, batched_gemm::plan_lanes,
     batched_gemm::launch_lanes},
    {"kiln::cuda::batched_gemm_in_turn", since<80>, plan_in_turn, launch_in_turn},
    {"kiln::cuda::sm90::batched_gemm_tiles", exactly<90>, batched_gemm::plan_tiles,
     sm90::launch_gemm_tiles},
    once_checked<ops::BatchedGemm>({"kiln::cuda::sm100::paired_batched_gemm_tiles", in_family_100,
                                    batched_gemm::plan_paired_tiles,
                                    sm100::launch_paired_gemm_tiles}),
    {"kiln::cuda::sm100::batched_gemm_tiles", in_family_100, batched_gemm::plan_tiles,
     sm100::launch_gemm_tiles},
    {"kiln::cuda::sm80::batched_gemm_tiles", exactly<80>, batched_gemm::plan_tiles,
     sm80::launch_gemm_tiles},
    {"kiln::cuda::sm90::batched_gemm_interleaved", exactly<90>, batched_gemm::plan_interleaved,
     sm90::launch_gemm_interleaved},
    {"kiln::cuda::sm100::batched_gemm_interleaved", exactly<100>, batched_gemm::plan_interleaved,
     sm100::launch_gemm_interleaved},
    {"kiln::cuda::batched_gemm_fragments", since<80>, batched_gemm::plan_fragments,
     batched_gemm::launch_fragments},
};

}  // namespace

template <>
Table<ops::BatchedGemm> table<ops::BatchedGemm>() {
  return {rows, too_old<ops::BatchedGemm>};
}

}  // namespace kiln::cuda
