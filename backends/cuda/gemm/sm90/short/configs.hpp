#pragma once

// The kernels for short products. They have a block for each tile and little to set up, so they
// start sooner than the persistent kernel. With split-K, a tile's blocks are a cluster, and add
// their parts before they end.

#include "gemm/sm90/configs.hpp"

namespace kiln::cuda::sm90 {

// By TMA and wgmma, with a warpgroup for every 64 rows.
struct ShortConfig {
  int rows, columns;
};

inline constexpr ShortConfig short_configs[] = {{64, 16},  {64, 32},   {64, 48},  {64, 64},
                                                {64, 96},  {64, 128},  {128, 64}, {128, 80},
                                                {128, 96}, {128, 128}, {128, 144}};

// The most that its ring has.
inline int short_stages(const Tiling& tiling) {
  const int parts_bytes = tiling.splits == 1 ? 0 : 4 * tiling.rows() * tiling.columns();
  return std::min(12,
                  (ring_bytes - parts_bytes) / ((tiling.rows() + tiling.columns()) * line_bytes));
}

// By cp.async and mma.sync, for operands of any pitch and alignment.
struct DirectConfig {
  int rows, columns;
  int warps_down;
  int depth;  // Of a step.
  int stages;
};

inline constexpr int direct_warps = 8;

inline constexpr DirectConfig direct_configs[] = {
    {32, 32, 2, 128, 6}, {64, 32, 4, 64, 7},  {64, 64, 2, 64, 5},
    {128, 32, 4, 64, 4}, {128, 64, 4, 64, 4},
};

MultiplyTiles multiply_short, multiply_direct;

}  // namespace kiln::cuda::sm90
