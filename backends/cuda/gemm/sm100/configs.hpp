#pragma once

#include "gemm/mainloop/arguments.hpp"

namespace kiln::cuda::sm100 {

// A block's tile has a row for each lane of tensor memory. Configuration i is i + 1 times this
// wide.
inline constexpr int tile_rows = 128;
inline constexpr int narrowest_tile = 16;
inline constexpr int widest_tile = 256;

// For each 64 rows of a tile that leaves by TMA.
inline constexpr int output_buffers = 2;

inline gemm::Pipeline pipeline_for(const gemm::Source& operand_a, const Tiling& tiling,
                                   bool stores_by_tma) {
  const int buffers = stores_by_tma ? output_buffers : 0;
  gemm::Pipeline pipeline =
      gemm::deepest_pipeline(operand_a, tiling, tile_rows / box_rows * buffers * gemm::box_bytes);
  pipeline.buffers = buffers;
  return pipeline;
}

// Those of single blocks, and those of pairs.
std::vector<Tiling> unsplit_tilings(const Device& device);
std::vector<Tiling> paired_tilings(const Device& device);

Tiling cheapest_tiling(const GemmShape& shape, const GemmPlan& plan, const Device& device);
// Of both kinds.
Tiling cheapest_with_pairs(const GemmShape& shape, const GemmPlan& plan, const Device& device);

MultiplyTiles multiply_tiles;

}  // namespace kiln::cuda::sm100
