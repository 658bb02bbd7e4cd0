#include "blocks/tile_product/sm90.cuh"
#include "update/kernel.cuh"

namespace kiln::cuda::sm90 {

cudaError_t update_tiles(Any<ops::Update> problem, const Plan& plan, const Queue& queue) {
  return start_update<SplitProduct, Fp64Product>(problem, plan, queue);
}

}  // namespace kiln::cuda::sm90
