#pragma once

#include "gemm/mainloop/arguments.hpp"

namespace kiln::cuda::sm90 {

using namespace gemm;

inline constexpr int fragment_rows = 64;  // Of one wgmma.
inline constexpr int group_size = 128;    // Threads to a warpgroup.

static_assert(fragment_rows == box_rows);

// The tile of a block: `groups` warpgroups, each with `fragments` of 64 rows, by `columns`.
struct GemmConfig {
  int groups;
  int fragments;
  int columns;

  constexpr int rows() const { return groups * fragments * fragment_rows; }
  // Whether a warpgroup has the registers to hold one tile while it multiplies the next.
  constexpr bool defers_stores() const { return fragments * columns <= (groups == 3 ? 160 : 256); }
  // One more warpgroup feeds the others.
  constexpr int threads() const { return (groups + 1) * group_size; }
};

// clang-format off
inline constexpr GemmConfig gemm_configs[] = {
    // For products that are small, or that stream one operand past up to 64 rows of the other.
    {1, 1, 32}, {1, 1, 64}, {1, 1, 96}, {1, 1, 112}, {1, 1, 128}, {1, 1, 256},
    {2, 1, 64}, {2, 1, 80}, {2, 1, 128},
    // For streaming past up to 256 rows. Projections are often a multiple of 7 wide.
    {2, 1, 112}, {3, 1, 112}, {2, 2, 112},
    // Bound by the tensor cores. The widths are close, so that one fits the extent and the waves.
    {2, 1, 160}, {2, 1, 192}, {2, 1, 208}, {2, 1, 224}, {2, 1, 240}, {2, 1, 248}, {2, 1, 256},
    // For filling one wave. The squarer ones also make fewest requests, which unaligned lines need.
    {2, 1, 96}, {2, 1, 144}, {2, 1, 176}, {3, 1, 144}, {3, 1, 160}, {3, 1, 176}, {2, 2, 144},
};
// clang-format on

// What the barriers and the output's buffers leave of shared memory, roughly.
inline constexpr int ring_bytes = 210 * 1024;

// For operands that are not streamed. More only makes the first stage wait.
constexpr int cached_stages(int stage_bytes) { return std::max(6, 160 * 1024 / stage_bytes); }

std::vector<Tiling> unsplit_tilings(const Device& device);
Tiling cheapest_tiling(const GemmShape& shape, const GemmPlan& plan, const Device& device);
MultiplyTiles multiply_tiles;

using Entry = void (*)(GemmArguments);

template <class In>
Entry gemm_kernel_for(int config);

}  // namespace kiln::cuda::sm90
