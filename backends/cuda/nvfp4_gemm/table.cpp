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

constexpr Row<ops::Nvfp4Gemm> rows[] = {
    {"kiln::cuda::sm90::nvfp4_gemm", exactly<90>, plan_wgmma_tiles, sm90::launch_nvfp4_tiles,
     tiles_suffix},
    {"kiln::cuda::sm80::nvfp4_gemm", since<80>, plan_mma_tiles, sm80::launch_nvfp4_tiles,
     tiles_suffix},
    {"kiln::cuda::nvfp4_gemm_few_tokens", since<80>, plan_few_tokens, launch_few_tokens},
};

}  // namespace

template <>
Table<ops::Nvfp4Gemm> table<ops::Nvfp4Gemm>() {
  return {rows, too_old<ops::Nvfp4Gemm>};
}

}  // namespace kiln::cuda
