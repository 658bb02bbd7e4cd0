// Estimates a tiling's time in cycles. The rates follow from a B200's published figures, and the
// fixed costs are an H100's. None of it has been fitted to a Blackwell card.

#include <limits>

#include "gemm/sm100/configs.hpp"

namespace kiln::cuda::sm100 {
namespace {

using detail::ceil_div;

constexpr double products_per_cycle = 4096;
constexpr double per_line_multiplied = 1;  // Out of shared memory.
constexpr double per_line_requested = 2;   // From L2.
constexpr double per_byte_in_dram = 0.25e-3;
constexpr double per_sum_stored = 0.1;
constexpr double per_split_launch = 3200;
constexpr double per_sum_in_parts = 3.8e-3;
constexpr double per_cluster[] = {0, 1070, 1470};  // Of one, two and four blocks.

// Traffic that is not the limit still costs power, which a large product is short of.
constexpr double per_line_moved = 0.1;

// Where DRAM is the limit, this much of the blocks' own time decides between tilings.
constexpr double tie_break = 0.1;

Index patches_of(Index rows, Index columns, const Tiling& tiling) {
  return ceil_div(rows, Index{tile_rows} * tiling.patch_rows()) *
         ceil_div(columns, Index{tiling.columns()} * tiling.patch_columns());
}

double cycles(Index rows, Index columns, Index k, const Tiling& tiling, int multiprocessors) {
  const auto used_rows = static_cast<double>(std::min<Index>(rows, tile_rows));
  const auto used_columns = static_cast<double>(std::min<Index>(columns, tiling.columns()));
  const double width = tiling.kind == Tiling::cta_pair ? tiling.columns() : used_columns;
  const auto waves = static_cast<double>(ceil_div(patches_of(rows, columns, tiling) * tiling.splits,
                                                  tiling.clusters_at_once(multiprocessors)));
  const auto steps = static_cast<double>(ceil_div(k, Index{gemm_step} * tiling.splits));
  const double multiplied = tile_rows + width * tiling.b_rows() / tiling.columns();
  const double requested = used_rows / tiling.patch_columns() + used_columns / tiling.patch_rows();
  const double step = std::max({tile_rows * width * gemm_step / products_per_cycle,
                                per_line_multiplied * multiplied, per_line_requested * requested}) +
                      per_line_moved * (multiplied + requested);
  const double storing = per_sum_stored * used_rows * used_columns;
  const double in_blocks = waves * std::max(steps * step, storing) + storing;
  const auto sums = static_cast<double>(rows * columns);
  const double in_dram = 2 * per_byte_in_dram * (static_cast<double>((rows + columns) * k) + sums);
  const double adding =
      tiling.splits == 1 ? 0 : per_split_launch + tiling.splits * per_sum_in_parts * sums;
  return std::max(in_blocks, in_dram) + tie_break * in_blocks + adding +
         per_cluster[tiling.patch_rows() * tiling.patch_columns() / 2];
}

Tiling cheapest_among(const std::vector<Tiling>& tilings, const GemmShape& shape,
                      const GemmPlan& plan, int multiprocessors) {
  Tiling best;
  double lowest = std::numeric_limits<double>::infinity();
  for (Tiling tiling : tilings) {
    const Index rows = (tiling.swapped ? plan.b : plan.a).rows;
    const Index columns = (tiling.swapped ? plan.a : plan.b).rows;
    const bool shares_with_nobody = (tiling.patch_rows() > 1 && rows <= tile_rows) ||
                                    (tiling.patch_columns() > 1 && columns <= tiling.columns());
    if (shares_with_nobody) continue;
    const Index copies =
        tiling.clusters_at_once(multiprocessors) / patches_of(rows, columns, tiling);
    for (const int splits : {1, most_splits(copies, rows * columns, shape.k)}) {
      tiling.splits = splits;
      if (!plan.allows(tiling)) continue;
      const double estimate = cycles(rows, columns, shape.k, tiling, multiprocessors);
      if (estimate < lowest) best = tiling;
      lowest = std::min(lowest, estimate);
    }
  }
  return best;
}

// Both orientations of every width that is a multiple of `step`.
void add_tilings(std::vector<Tiling>& tilings, int step, Tiling::Shared shared, Tiling::Kind kind) {
  for (int columns = step; columns <= widest_tile; columns += step) {
    for (const bool swapped : {false, true})
      tilings.push_back(
          {columns / narrowest_tile - 1, tile_rows, columns, swapped, shared, 1, kind});
  }
}

}  // namespace

std::vector<Tiling> unsplit_tilings(const Device& /*device*/) {
  std::vector<Tiling> tilings;
  add_tilings(tilings, narrowest_tile, Tiling::nothing, Tiling::persistent);
  for (const auto shared : {Tiling::operand_a, Tiling::operand_b, Tiling::both})
    add_tilings(tilings, box_rows, shared, Tiling::persistent);
  return tilings;
}

std::vector<Tiling> paired_tilings(const Device& /*device*/) {
  std::vector<Tiling> tilings;
  add_tilings(tilings, 2 * narrowest_tile, Tiling::operand_b, Tiling::cta_pair);
  add_tilings(tilings, box_rows, Tiling::both, Tiling::cta_pair);
  return tilings;
}

Tiling cheapest_tiling(const GemmShape& shape, const GemmPlan& plan, const Device& device) {
  return cheapest_among(unsplit_tilings(device), shape, plan, device.multiprocessors);
}

Tiling cheapest_with_pairs(const GemmShape& shape, const GemmPlan& plan, const Device& device) {
  std::vector<Tiling> tilings = paired_tilings(device);
  tilings.insert(tilings.begin(), cheapest_tiling(shape, plan, device));
  return cheapest_among(tilings, shape, plan, device.multiprocessors);
}

}  // namespace kiln::cuda::sm100
