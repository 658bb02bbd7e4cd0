#include "blocks/tile_product/sm100.cuh"
#include "cholesky/tiles/kernel.cuh"

namespace kiln::cuda::sm100 {

cudaError_t factor_tiles(const CholeskyGroup& group, const Queue& queue) {
  return start_tiles<SplitProduct, Fp64Product>(group, queue);
}

cudaError_t factor_paired_tiles(const CholeskyGroup& group, const Queue& queue) {
  return start_tiles<PairedSplitProduct, Fp64Product>(group, queue);
}

cudaError_t factor_complex_tiles(const ComplexGroup& group, const Queue& queue) {
  return start_tiles<SplitProduct, Fp64Product>(group, queue);
}

cudaError_t factor_tiles_fast(const CholeskyGroup& group, const Queue& queue) {
  return start_tiles<FastProduct, Fp64Product>(group, queue);
}

cudaError_t factor_panel(const CholeskyProblem<double>& p, const TilePanel& panel, void* memory,
                         const Queue& queue) {
  return start_product<Fp64Product>(p, {}, memory, queue, panel);
}

}  // namespace kiln::cuda::sm100
