#include "batched_gemm/tiles/launch.cuh"
#include "blocks/tile_product/sm100.cuh"

namespace kiln::cuda::sm100 {

cudaError_t launch_gemm_tiles(Any<ops::BatchedGemm> problem, const Plan& plan, const Queue& queue) {
  return batched_gemm::launch_tiles<WideProduct, Fp64Product>(problem, plan, queue);
}

cudaError_t launch_paired_gemm_tiles(Any<ops::BatchedGemm> problem, const Plan& plan,
                                     const Queue& queue) {
  return batched_gemm::launch_tiles<PairedWideProduct, Fp64Product>(problem, plan, queue);
}

}  // namespace kiln::cuda::sm100
