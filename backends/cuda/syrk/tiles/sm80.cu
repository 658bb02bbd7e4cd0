#include "blocks/tile_product/sm80.cuh"
#include "syrk/tiles/kernel.cuh"

namespace kiln::cuda::sm80 {

cudaError_t start_syrk_tiles(Any<RankKForms> form, const Plan& plan, void* scratch,
                             const Queue& queue) {
  return syrk::start_tiles<WideProduct, Fp64Product>(form, plan, scratch, queue);
}

}  // namespace kiln::cuda::sm80
