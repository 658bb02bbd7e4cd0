#include "blocks/tile_product/sm100.cuh"
#include "triangular/tiles/kernel.cuh"

namespace kiln::cuda::sm100 {

cudaError_t start_triangular_tiles(Any<LeftForms> form, const Plan& plan, void* scratch,
                                   const Queue& queue) {
  return triangular::start_tiles<WideProduct, Fp64Product>(form, plan, scratch, queue);
}

cudaError_t start_paired_triangular_tiles(Any<LeftForms> form, const Plan& plan, void* scratch,
                                          const Queue& queue) {
  return triangular::start_tiles<PairedWideProduct, Fp64Product>(form, plan, scratch, queue);
}

}  // namespace kiln::cuda::sm100
