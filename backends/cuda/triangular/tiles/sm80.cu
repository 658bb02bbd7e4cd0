#include "blocks/tile_product/sm80.cuh"
#include "triangular/tiles/kernel.cuh"

namespace kiln::cuda::sm80 {

cudaError_t start_triangular_tiles(Any<LeftForms> form, const Plan& plan, void* scratch,
                                   const Queue& queue) {
  return triangular::start_tiles<WideProduct, Fp64Product>(form, plan, scratch, queue);
}

}  // namespace kiln::cuda::sm80
