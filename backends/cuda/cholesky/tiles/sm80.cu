#include "blocks/tile_product/sm80.cuh"
#include "cholesky/tiles/kernel.cuh"

namespace kiln::cuda::sm80 {

cudaError_t factor_tiles(const CholeskyGroup& group, const Queue& queue) {
  return start_tiles<SplitProduct, Fp64Product>(group, queue);
}

cudaError_t factor_complex_tiles(const ComplexGroup& group, const Queue& queue) {
  return start_tiles<SplitProduct, Fp64Product>(group, queue);
}

cudaError_t factor_tiles_fast(const CholeskyGroup& group, const Queue& queue) {
  return start_tiles<FastProduct, Fp64Product>(group, queue);
}

}  // namespace kiln::cuda::sm80
