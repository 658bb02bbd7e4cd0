#include "nvfp4_gemm/plan.hpp"

namespace kiln::cuda {
namespace {

using namespace nvfp4_gemm;

// As the 16-bit GEMM's: tokens by rows of weights.
std::string tiles_suffix(const Plan& plan) {
  const auto tiles = plan.parameters<Tiles>();
  const TileConfig config = tile_config(tiles.tensors, tiles.config);
  return "_" + std::to_string(config.tokens) + "x" + std::to_string(config.rows()) +
         (tiles.splits > 1 ? "_split" : "");
}

template <Tensors Kind>
Plan plan(Any<ops::Nvfp4Gemm> problem, const Device& device) {
  return plan_tiles(problem, Kind, device);
}

constexpr Row<ops::Nvfp4Gemm> rows[] = {
    {"kiln::cuda::sm90::nvfp4_gemm", exactly<90>, plan<Tensors::wgmma>, sm90::launch_nvfp4_tiles,
     tiles_suffix},
    {"kiln::cuda::sm100::nvfp4_gemm_block_scaled", in_family_100, plan<Tensors::block_scaled>,
     sm100::launch_nvfp4_tiles, tiles_suffix},
    {"kiln::cuda::sm100::nvfp4_gemm", in_family_100, plan<Tensors::tcgen05>,
     sm100::launch_nvfp4_tiles, tiles_suffix},
    {"kiln::cuda::sm80::nvfp4_gemm", since<80>, plan<Tensors::mma>, sm80::launch_nvfp4_tiles,
     tiles_suffix},
    {"kiln::cuda::nvfp4_gemm_few_tokens", since<80>, plan_few_tokens, launch_few_tokens},
};

}  // namespace

template <>
Table<ops::Nvfp4Gemm> table<ops::Nvfp4Gemm>() {
  return {rows, too_old<ops::Nvfp4Gemm>};
}

}  // namespace kiln::cuda
