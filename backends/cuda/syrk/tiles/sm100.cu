#include "blocks/tile_product/sm100.cuh"
#include "syrk/tiles/kernel.cuh"

namespace kiln::cuda::sm100 {

cudaError_t start_syrk_tiles(Any<RankKForms> form, const Plan& plan, void* scratch,
                             const Queue& queue) {
  return syrk::start_tiles<WideProduct, Fp64Product>(form, plan, scratch, queue);
}

cudaError_t start_paired_syrk_tiles(Any<RankKForms> form, const Plan& plan, void* scratch,
                                    const Queue& queue) {
  return syrk::start_tiles<PairedWideProduct, Fp64Product>(form, plan, scratch, queue);
}

}  // namespace kiln::cuda::sm100
