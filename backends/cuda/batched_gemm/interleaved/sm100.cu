#include "batched_gemm/interleaved/kernel.cuh"

namespace kiln::cuda::sm100 {

struct Interleaved;

cudaError_t launch_gemm_interleaved(Any<ops::BatchedGemm> problem, const Plan& /*plan*/,
                                    const Queue& queue) {
  return batched_gemm::launch_interleaved<Interleaved>(problem, queue);
}

}  // namespace kiln::cuda::sm100
