// The tables keep the rows of an architecture that is not built, and these take its kernels' place.
// No device reaches them: see `read_capability`.

#include "cholesky/residues/steps.hpp"
#include "gemm/plan.hpp"
#include "runtime/forms.hpp"

namespace kiln::cuda {

[[maybe_unused]] constexpr cudaError_t absent = cudaErrorNoKernelImageForDevice;

#define KILN_ABSENT_TILES                                                                         \
  cudaError_t multiply_tiles(Any<ops::Gemm>, const Tiling&, const Queue&) { return absent; }      \
  cudaError_t launch_gemm_tiles(Any<ops::BatchedGemm>, const Plan&, const Queue&) {               \
    return absent;                                                                                \
  }                                                                                               \
  cudaError_t launch_gemm_interleaved(Any<ops::BatchedGemm>, const Plan&, const Queue&) {         \
    return absent;                                                                                \
  }                                                                                               \
  cudaError_t factor_tiles(const CholeskyGroup&, const Queue&) { return absent; }                 \
  cudaError_t factor_complex_tiles(const ComplexGroup&, const Queue&) { return absent; }          \
  cudaError_t factor_tiles_fast(const CholeskyGroup&, const Queue&) { return absent; }            \
  cudaError_t factor_panel(const residues::Problem&, const TilePanel&, void*, const Queue&) {     \
    return absent;                                                                                \
  }                                                                                               \
  cudaError_t multiply_residues(const residues::Scratch&, const residues::Panel&, const Queue&) { \
    return absent;                                                                                \
  }                                                                                               \
  cudaError_t launch_nvfp4_tiles(Any<ops::Nvfp4Gemm>, const Plan&, const Queue&) {                \
    return absent;                                                                                \
  }                                                                                               \
  cudaError_t update_tiles(Any<ops::Update>, const Plan&, const Queue&) { return absent; }        \
  cudaError_t start_syrk_tiles(Any<RankKForms>, const Plan&, void*, const Queue&) {               \
    return absent;                                                                                \
  }                                                                                               \
  cudaError_t start_triangular_tiles(Any<LeftForms>, const Plan&, void*, const Queue&) {          \
    return absent;                                                                                \
  }

#ifdef KILN_WITHOUT_SM90
namespace sm90 {
KILN_ABSENT_TILES
}  // namespace sm90
#endif

#ifdef KILN_WITHOUT_SM100
namespace sm100 {
KILN_ABSENT_TILES
cudaError_t factor_paired_tiles(const CholeskyGroup&, const Queue&) { return absent; }
cudaError_t update_paired_tiles(Any<ops::Update>, const Plan&, const Queue&) { return absent; }
cudaError_t launch_paired_gemm_tiles(Any<ops::BatchedGemm>, const Plan&, const Queue&) {
  return absent;
}
cudaError_t start_paired_syrk_tiles(Any<RankKForms>, const Plan&, void*, const Queue&) {
  return absent;
}
cudaError_t start_paired_triangular_tiles(Any<LeftForms>, const Plan&, void*, const Queue&) {
  return absent;
}
Plan plan_sum(Any<ops::Sum>, const Device&) { return Plan::accept().only_if(false); }
Plan plan_scan(Any<ops::Scan>, const Device&) { return Plan::accept().only_if(false); }
cudaError_t launch_sum(Any<ops::Sum>, const Plan&, const Queue&) { return absent; }
cudaError_t launch_scan(Any<ops::Scan>, const Plan&, const Queue&) { return absent; }
cudaError_t launch_gemv(Any<ops::Gemv>, const Plan&, const Queue&) { return absent; }
}  // namespace sm100
#endif

#ifdef KILN_WITHOUT_SM120
namespace sm120 {
cudaError_t launch_gemv(Any<ops::Gemv>, const Plan&, const Queue&) { return absent; }
}  // namespace sm120
#endif

}  // namespace kiln::cuda
