#include "blocks/tile_product/sm80.cuh"
#include "update/kernel.cuh"

namespace kiln::cuda::sm80 {

cudaError_t update_tiles(Any<ops::Update> problem, const Plan& plan, const Queue& queue) {
  return start_update<SplitProduct, Fp64Product>(problem, plan, queue);
}

}  // namespace kiln::cuda::sm80
