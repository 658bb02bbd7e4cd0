#include "blocks/tile_product/sm100.cuh"
#include "update/kernel.cuh"

namespace kiln::cuda::sm100 {

cudaError_t update_tiles(Any<ops::Update> problem, const Plan& plan, const Queue& queue) {
  return start_update<SplitProduct, Fp64Product>(problem, plan, queue);
}

cudaError_t update_paired_tiles(Any<ops::Update> problem, const Plan& plan, const Queue& queue) {
  return start_update<PairedSplitProduct, Fp64Product>(problem, plan, queue);
}

}  // namespace kiln::cuda::sm100
