#pragma once

// The GEMM on cp.async and mma.sync, for every device without wgmma or tcgen05.

#include "gemm/plan.hpp"

namespace kiln::cuda::sm80 {

inline constexpr int gemm_warps = 8;

struct GemmConfig {
  int rows, columns;
  int warps_down;
  int depth;  // Of a stage.
  int stages;
  int resident;  // Blocks for which a multiprocessor has the registers.

  constexpr int shared_bytes() const { return stages * (rows + columns) * depth * 2; }
};

// All but the first fit 99 KiB.
inline constexpr GemmConfig gemm_configs[] = {
    {128, 256, 2, 64, 3, 1}, {128, 256, 2, 32, 4, 1}, {128, 128, 2, 64, 3, 1},
    {128, 64, 4, 64, 3, 2},  {128, 16, 8, 64, 4, 2},  {64, 64, 2, 64, 3, 3},
};

std::vector<Tiling> unsplit_tilings(const Device& device);
Tiling cheapest_tiling(const GemmShape& shape, const GemmPlan& plan, const Device& device);
MultiplyTiles multiply_tiles;

}  // namespace kiln::cuda::sm80
