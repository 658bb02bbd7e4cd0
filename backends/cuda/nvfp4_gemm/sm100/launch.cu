#include "nvfp4_gemm/sm100/block_scaled.cuh"
#include "nvfp4_gemm/sm100/decoded.cuh"

namespace kiln::cuda::sm100 {

cudaError_t launch_nvfp4_tiles(Any<ops::Nvfp4Gemm> problem, const Plan& plan, const Queue& queue) {
  using namespace nvfp4;
  std::shared_ptr<void> scratch;
  KILN_TRY(borrow(plan, queue, scratch));
  const auto tiles = plan.parameters<Tiles>();
  return problem.visit([&](const auto& p) {
    const auto x = activations_of(p);
    if constexpr (std::decay_t<decltype(p)>::quantized_x) {
      if (tiles.tensors == Tensors::block_scaled) {
        return nvfp4::start_passes<BlockScaledProduct>(x, Weights(p.w), Epilogue(p, 1), p.tokens(),
                                                       tiles, scratch.get(), queue);
      }
    }
    return nvfp4::start_passes<DecodedProduct<typename decltype(x)::Number>>(
        x, Weights(p.w), Epilogue(p), p.tokens(), tiles, scratch.get(), queue);
  });
}

}  // namespace kiln::cuda::sm100
