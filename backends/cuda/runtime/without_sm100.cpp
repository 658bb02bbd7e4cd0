// With a toolkit that has no sm_100a, the tables keep its rows, and these take its kernels' place.
// No device reaches them: see `read_capability`.

#ifdef KILN_WITHOUT_SM100

#include "cholesky/residues/steps.hpp"
#include "gemm/sm100/configs.hpp"
#include "syrk/kernels.hpp"
#include "triangular/kernels.hpp"

namespace kiln::cuda::sm100 {

constexpr cudaError_t absent = cudaErrorNoKernelImageForDevice;

Plan plan_sum(Any<ops::Sum>, const Device&) { return Plan::accept().only_if(false); }
Plan plan_scan(Any<ops::Scan>, const Device&) { return Plan::accept().only_if(false); }

cudaError_t launch_sum(Any<ops::Sum>, const Plan&, const Queue&) { return absent; }
cudaError_t launch_scan(Any<ops::Scan>, const Plan&, const Queue&) { return absent; }
cudaError_t launch_gemv(Any<ops::Gemv>, const Plan&, const Queue&) { return absent; }
cudaError_t multiply_tiles(Any<ops::Gemm>, const Tiling&, const Queue&) { return absent; }
cudaError_t launch_gemm_tiles(Any<ops::BatchedGemm>, const Plan&, const Queue&) { return absent; }
cudaError_t launch_gemm_interleaved(Any<ops::BatchedGemm>, const Plan&, const Queue&) {
  return absent;
}
cudaError_t factor_tiles(const CholeskyGroup&, const Queue&) { return absent; }
cudaError_t factor_tiles_fast(const CholeskyGroup&, const Queue&) { return absent; }
cudaError_t factor_panel(const residues::Problem&, const TilePanel&, void*, const Queue&) {
  return absent;
}
cudaError_t multiply_residues(const residues::Scratch&, const residues::Panel&, const Queue&) {
  return absent;
}
cudaError_t update_tiles(Any<ops::Update>, const Plan&, const Queue&) { return absent; }
cudaError_t start_syrk_tiles(Any<RankKForms>, const Plan&, void*, const Queue&) { return absent; }
cudaError_t start_triangular_tiles(Any<LeftForms>, const Plan&, void*, const Queue&) {
  return absent;
}

}  // namespace kiln::cuda::sm100

#endif
