// Estimates the cycles of one call with cold caches. The constants are fitted to the times of the
// tilings of 476 shapes on an H100, most of them random; on those the cheapest is on average within
// 3% of the fastest.

#include "gemm/sm90/cost.hpp"

#include <cmath>

#include "gemm/sm90/short/configs.hpp"

namespace kiln::cuda::sm90 {
namespace {

using detail::ceil_div;

// By `Tiling::Kind`.
constexpr double per_launch[] = {8850, 8090, 7700};
constexpr double per_later_tile[] = {195, 1130, 600};

constexpr double per_pair = 1070;
constexpr double per_quad = 1470;
constexpr double per_cold_start = 940;  // Of operands that are too large to prefetch whole.

// What limits a step.
constexpr double products_per_cycle = 2048;
constexpr double per_line_multiplied = 1.07;  // For wgmma's reads of shared memory.
constexpr double per_unaligned_request = 2.3;
constexpr double per_direct_line = 11.8;
constexpr double round_the_ring = 1730;
constexpr double if_clustered = 0.276;
constexpr double if_stores_wait = 0.03;

// L2 limits a step too, and its traffic costs power. Both are for the device as a whole.
constexpr double per_request_in_step = 0.0132;
constexpr double per_request = 2.11e-3;
constexpr double per_straddle = 0.83;
constexpr double if_unaligned = 0.654;
constexpr double if_neighbours_share_less = 0.263;

// For each sum of a tile.
constexpr double per_sum_stored = 0.0696;
constexpr double per_sum_stored_unaligned = 0.322;
constexpr double per_sum_in_narrow_boxes = 0.053;
constexpr double per_sum_waited_for = 0.0463;
constexpr double per_sum_in_last_tile = 0.0309;
constexpr double per_sum_after_stream = 0.0854;

// DRAM, for each element, and the fractions by which reading slows down.
constexpr double per_element_read = 1.13e-3;
constexpr double per_element_written = 0.244e-3;
constexpr double per_element_written_alone = 0.908e-3;
constexpr double if_all_idle = 0.102;
constexpr double if_read_again = 0.02;
constexpr double if_runs_halve = 0.04;

constexpr double per_adding_launch = 3490;
constexpr double per_sum_in_parts = 2.1e-3;
constexpr double per_cluster_split = 482;
constexpr double per_sum_sent = 0.268;
constexpr double per_packing_launch = 3890;
constexpr double per_element_packed = 3.17e-3;

// Near the largest, and higher when limits are close enough to get in each other's way.
template <class... Limits>
double soft_max(Limits... limits) {
  const auto eighth_power = [](double x) { return x * x * x * x * x * x * x * x; };
  return std::sqrt(std::sqrt(std::sqrt((eighth_power(limits) + ...))));
}

double real(Index count) { return static_cast<double>(count); }

}  // namespace

Side::Side(const Passes& passes, const GemmOperand& operand, Index its_rows)
    : all_rows(its_rows),
      rows(passes.rows),
      mn_major(passes.major == Major::mn),
      packed(passes.packed_bytes > 0) {
  const Index pitch = (mn_major ? 2 * operand.k_stride : operand.row_bytes) | line_bytes;
  alignment = packed ? line_bytes : static_cast<int>(pitch & -pitch);
}

Estimate::Estimate(const Side& a, const Side& b, Index k, const Tiling& tiling, int multiprocessors)
    : a_{tiling.swapped ? b : a, tiling.rows(), tiling.patch_rows()},
      b_{tiling.swapped ? a : b, tiling.columns(), tiling.patch_columns()},
      k_(k),
      tiling_(tiling),
      clusters_(tiling.clusters_at_once(multiprocessors)),
      unaligned_output_(b.all_rows % 8 != 0),
      packing_(packing(a, b, k)) {}

double Estimate::cycles(int splits) const {
  const Index jobs = patches() * splits;
  const Index waves = ceil_div(jobs, clusters_);
  const Index steps = ceil_div(k_, Index{gemm_step} * splits);
  const int cluster = a_.patch * b_.patch;
  const double requests = real(jobs * cluster) * weighted_requests();
  const double multiplying = real(steps) * step(requests / real(waves), splits);
  const double in_blocks = multiplying +
                           real(waves - 1) * later_tile(multiplying, waves, steps, splits) +
                           (cluster == 1   ? 0
                            : cluster == 2 ? per_pair
                                           : per_quad);
  const double pass = soft_max(in_blocks, in_dram(real(ceil_div(jobs, waves)) / real(clusters_))) +
                      per_sum_in_last_tile * tile_sums() + per_element_written_alone * sums() +
                      per_request * requests * real(steps) + adding(splits);
  const bool cold = packing_ == 0 && 2 * std::max(a_.rows, b_.rows) * k_ > largest_prefetched_whole;
  return pass * real(a_.all_rows) * real(b_.all_rows) / sums() + per_launch[tiling_.kind] +
         (cold ? per_cold_start : 0) + packing_;
}

double Estimate::Tiled::lines() const {
  const Index used = std::min<Index>(rows, tile);
  return real(mn_major ? ceil_div(used, box_rows) * box_rows : used);
}

// Of a block in a step. A line that straddles two of L2's is two requests there.
double Estimate::weighted_requests() const {
  if (tiling_.kind == Tiling::direct) return 0;
  const auto of = [](const Tiled& side, int sharers) {
    return side.lines() / sharers *
           (1 + per_straddle * (1 - real(side.alignment) / line_bytes) +
            (side.splits_sectors() ? if_unaligned : 0));
  };
  const bool share_less = tiling_.kind == Tiling::short_product && b_.patches() > a_.patches();
  return (of(a_, b_.patch) + of(b_, a_.patch)) * (share_less ? 1 + if_neighbours_share_less : 1);
}

double Estimate::step(double requests_in_wave, int splits) const {
  if (tiling_.kind == Tiling::direct) return per_direct_line * (a_.tile + b_.tile);
  const double unaligned = (a_.splits_sectors() ? a_.lines() / b_.patch : 0) +
                           (b_.splits_sectors() ? b_.lines() / a_.patch : 0);
  const double latency =
      round_the_ring * (tiling_.shared == Tiling::nothing ? 1 : 1 + if_clustered);
  return soft_max(
      a_.tile * b_.tile * gemm_step / products_per_cycle * (stores_wait() ? 1 + if_stores_wait : 1),
      per_line_multiplied * a_.tile / fragment_rows * (fragment_rows + b_.tile),
      per_unaligned_request * unaligned, per_request_in_step * requests_in_wave,
      latency / stages(splits));
}

double Estimate::later_tile(double multiplying, Index waves, Index steps, int splits) const {
  const double per_sum =
      !unaligned_output_
          ? per_sum_stored
          : per_sum_stored_unaligned + (b_.tile % box_rows == 0 ? 0 : per_sum_in_narrow_boxes);
  // Blocks that share a multiprocessor hide each other's starts.
  Index resident = 1;
  if (tiling_.kind == Tiling::short_product) {
    const Index bytes = std::min<Index>(steps, stages(splits)) * stage_bytes() + 2 * barrier_bytes;
    resident = std::clamp<Index>(most_shared_bytes / bytes, 1, std::min<Index>(waves, 4));
  }
  return std::max(multiplying, per_sum * tile_sums()) +
         per_later_tile[tiling_.kind] / real(resident) +
         (stores_wait() ? per_sum_waited_for * tile_sums() : 0);
}

double Estimate::in_dram(double busy) const {
  const bool b_streams = streams_b(a_.rows, b_.rows);
  const Tiled& streamed = b_streams ? b_ : a_;
  const bool read_again = (b_streams ? a_ : b_).patches() > 1;
  const double run = streamed.mn_major ? streamed.tile : 128;  // Of contiguous elements.
  const double slowed = 1 + if_all_idle * (1 - busy) + (read_again ? if_read_again : 0) +
                        if_runs_halve * (128 / run - 1);
  return per_element_read * slowed * real((a_.rows + b_.rows) * k_) + per_element_written * sums() +
         per_sum_after_stream * tile_sums();
}

double Estimate::adding(int splits) const {
  if (splits == 1) return 0;
  return tiling_.kind == Tiling::persistent ? per_adding_launch + per_sum_in_parts * splits * sums()
                                            : per_cluster_split + per_sum_sent * a_.tile * b_.tile;
}

// For each pass of b, a is packed again, unless it takes only one.
double Estimate::packing(const Side& a, const Side& b, Index k) {
  if (!a.packed && !b.packed) return 0;
  const double a_passes = real(ceil_div(a.all_rows, a.rows));
  const double b_passes = real(ceil_div(b.all_rows, b.rows));
  const double rows = (a.packed ? real(a.all_rows) * (a_passes > 1 ? b_passes : 1) : 0) +
                      (b.packed ? real(b.all_rows) : 0);
  return per_packing_launch * a_passes * b_passes + per_element_packed * rows * real(k);
}

int Estimate::stages(int splits) const {
  if (tiling_.kind == Tiling::persistent)
    return std::min(ring_bytes / stage_bytes(), cached_stages(stage_bytes()));
  Tiling split = tiling_;
  split.splits = splits;
  return short_stages(split);
}

bool Estimate::stores_wait() const {
  return tiling_.kind == Tiling::persistent && !gemm_configs[tiling_.config].defers_stores();
}

}  // namespace kiln::cuda::sm90
