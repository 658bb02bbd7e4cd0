// Estimates a tiling's time in cycles. The rates follow from a B200's published figures, and the
// fixed costs are an H100's. None of it has been fitted to a Blackwell card.

#include <limits>

#include "gemm/sm100/configs.hpp"

namespace kiln::cuda::sm100 {
namespace {

using detail::ceil_div;

constexpr double products_per_cycle = 4096;
constexpr double per_line_multiplied = 1;  // Out of shared memory.
constexpr double per_line_received = 2;
constexpr double per_byte_in_dram = 0.25e-3;
constexpr double per_sum_stored = 0.1;
constexpr double per_split_launch = 3200;
constexpr double per_sum_in_parts = 3.8e-3;

// Where DRAM is the limit, this much of the blocks' own time decides between tilings.
constexpr double tie_break = 0.1;

double cycles(Index rows, Index columns, Index k, const Tiling& tiling, int multiprocessors) {
  const auto used_rows = static_cast<double>(std::min<Index>(rows, tile_rows));
  const auto used_columns = static_cast<double>(std::min<Index>(columns, tiling.columns()));
  const Index jobs =
      ceil_div(rows, tile_rows) * ceil_div(columns, tiling.columns()) * tiling.splits;
  const auto waves = static_cast<double>(ceil_div(jobs, multiprocessors));
  const auto steps = static_cast<double>(ceil_div(k, Index{gemm_step} * tiling.splits));
  const double step = std::max({tile_rows * used_columns * gemm_step / products_per_cycle,
                                per_line_multiplied * (tile_rows + used_columns),
                                per_line_received * (used_rows + used_columns)});
  const double storing = per_sum_stored * used_rows * used_columns;
  const double in_blocks = waves * std::max(steps * step, storing) + storing;
  const auto sums = static_cast<double>(rows * columns);
  const double in_dram = 2 * per_byte_in_dram * (static_cast<double>((rows + columns) * k) + sums);
  const double adding =
      tiling.splits == 1 ? 0 : per_split_launch + tiling.splits * per_sum_in_parts * sums;
  return std::max(in_blocks, in_dram) + tie_break * in_blocks + adding;
}

}  // namespace

// Its blocks form no clusters.
std::vector<Tiling> unsplit_tilings(const Device& /*device*/) {
  std::vector<Tiling> tilings;
  for (int config = 0; config < widest_tile / narrowest_tile; ++config) {
    for (const bool swapped : {false, true})
      tilings.push_back({config, tile_rows, (config + 1) * narrowest_tile, swapped});
  }
  return tilings;
}

Tiling cheapest_tiling(const GemmShape& shape, const GemmPlan& plan, const Device& device) {
  const int multiprocessors = device.multiprocessors;
  Tiling best;
  double lowest = std::numeric_limits<double>::infinity();
  for (Tiling tiling : unsplit_tilings(device)) {
    const Index rows = (tiling.swapped ? plan.b : plan.a).rows;
    const Index columns = (tiling.swapped ? plan.a : plan.b).rows;
    const Index tiles = ceil_div(rows, tile_rows) * ceil_div(columns, tiling.columns());
    for (const int splits : {1, most_splits(multiprocessors / tiles, rows * columns, shape.k)}) {
      tiling.splits = splits;
      if (!plan.allows(tiling)) continue;
      const double estimate = cycles(rows, columns, shape.k, tiling, multiprocessors);
      if (estimate < lowest) best = tiling;
      lowest = std::min(lowest, estimate);
    }
  }
  return best;
}

}  // namespace kiln::cuda::sm100
