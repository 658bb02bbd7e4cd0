#pragma once

#include "gemm/plan.hpp"

namespace kiln::cuda::sm100 {

// A tile has a row for each lane of tensor memory. Configuration i is i + 1 times this wide.
inline constexpr int tile_rows = 128;
inline constexpr int narrowest_tile = 16;
inline constexpr int widest_tile = 256;

std::vector<Tiling> unsplit_tilings(const Device& device);
Tiling cheapest_tiling(const GemmShape& shape, const GemmPlan& plan, const Device& device);
MultiplyTiles multiply_tiles;

}  // namespace kiln::cuda::sm100
