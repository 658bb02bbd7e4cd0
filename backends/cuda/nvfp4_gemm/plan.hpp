#pragma once

// How a product with NVFP4 weights is cut up. The weights are the tensor cores' A, and the tokens
// their B, whose width can be as little as 8.

#include "runtime/table.hpp"

namespace kiln::cuda::nvfp4_gemm {

// A warp decodes 16 rows, and a step takes a line of 128 bytes from each.
inline constexpr int warp_rows = 16;
inline constexpr int step_blocks = 16;
inline constexpr int step_depth = step_blocks * nvfp4_block;
inline constexpr int weight_stage_bytes = warp_rows * step_blocks * (nvfp4_block_bytes + 2);

// The kernel for few tokens.
inline constexpr int few_tokens = 16;
inline constexpr int most_warps = 8;
inline constexpr int resident_warps = 16;
inline constexpr int most_tiles = 8;

struct FewTokens {
  bool aligned;
  int warps;  // Each takes one step of a chunk of k.
  int chunks;
  int tiles;  // Of 16 rows, for each block.
};

// The kernel for many: `groups` warpgroups of 64 rows each, by `tokens`.
struct TileConfig {
  int groups, tokens;
  int weight_stages = 0;  // Of a warp that loads its own rows.

  constexpr int rows() const { return groups * 4 * warp_rows; }
};

inline constexpr TileConfig wgmma_tiles[] = {{4, 16, 2},  {4, 32, 2},  {4, 48, 2},
                                             {4, 64, 2},  {4, 96, 1},  {2, 64, 2},
                                             {2, 128, 2}, {2, 192, 1}, {2, 256, 1}};

inline constexpr TileConfig mma_tiles[] = {{2, 32, 2}, {2, 64, 2}, {2, 128, 1}};

// Only the number of tokens differs, which is no more than some bits of a descriptor.
inline constexpr TileConfig tcgen05_tiles[] = {{2, 16}, {2, 32},  {2, 48},  {2, 64},
                                               {2, 96}, {2, 128}, {2, 160}, {2, 192}};

// `block_scaled` is tcgen05 too, for NVFP4 activations.
enum class Tensors { wgmma, mma, tcgen05, block_scaled };

constexpr int tile_configs(Tensors tensors) {
  return static_cast<int>(tensors == Tensors::wgmma ? std::size(wgmma_tiles)
                          : tensors == Tensors::mma ? std::size(mma_tiles)
                                                    : std::size(tcgen05_tiles));
}
constexpr TileConfig tile_config(Tensors tensors, int config) {
  return tensors == Tensors::wgmma ? wgmma_tiles[config]
         : tensors == Tensors::mma ? mma_tiles[config]
                                   : tcgen05_tiles[config];
}

struct Tiles {
  Tensors tensors;
  int config;
  int splits;         // Split-K.
  Index pass_tokens;  // As many are packed at a time.
  Index packed_bytes;
};

Planner<ops::Nvfp4Gemm> plan_few_tokens;
Plan plan_tiles(Any<ops::Nvfp4Gemm> problem, Tensors tensors, const Device& device);
Plan plan_tiles_as(Any<ops::Nvfp4Gemm> problem, Tensors tensors, int config, int splits);
Launcher<ops::Nvfp4Gemm> launch_few_tokens;

}  // namespace kiln::cuda::nvfp4_gemm

namespace kiln::cuda::sm80 {
Launcher<ops::Nvfp4Gemm> launch_nvfp4_tiles;
}
namespace kiln::cuda::sm90 {
Launcher<ops::Nvfp4Gemm> launch_nvfp4_tiles;
}
namespace kiln::cuda::sm100 {
Launcher<ops::Nvfp4Gemm> launch_nvfp4_tiles;
}
