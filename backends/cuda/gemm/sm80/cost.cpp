// Estimates a tiling's time in cycles, from the device's published sizes and rates.

#include <limits>
#include <numeric>

#include "gemm/sm80/configs.hpp"
#include "runtime/rates.hpp"

namespace kiln::cuda::sm80 {
namespace {

using detail::ceil_div;

constexpr double per_round_trip = 800;  // To DRAM.
constexpr double per_split_launch = 5000;

// The limits that do not bind still get in each other's way.
constexpr double overlap = 0.3;

double real(Index count) { return static_cast<double>(count); }

int resident_blocks(const GemmConfig& config, const Device& device) {
  return std::min(config.resident, (shared_limit(device) + 1024) / (config.shared_bytes() + 1024));
}

double cycles(Index rows, Index columns, Index k, const Tiling& tiling, const Device& device) {
  const GemmConfig& config = gemm_configs[tiling.config];
  const Rates rates = published_rates(device);
  const Index jobs =
      ceil_div(rows, config.rows) * ceil_div(columns, config.columns) * tiling.splits;
  const Index each = ceil_div(jobs, device.multiprocessors);
  const double depth = real(ceil_div(k, Index{gemm_step} * tiling.splits) * gemm_step);
  const double loaded =
      2 * depth *
      real(std::min<Index>(rows, config.rows) + std::min<Index>(columns, config.columns));
  const int warps_across = gemm_warps / config.warps_down;
  const double read = 2 * depth * (config.rows * warps_across + config.columns * config.warps_down);
  const double sums = real(rows * columns);
  const double dram = rates.dram_bytes * device.multiprocessors;
  const double rounds = real(ceil_div(each, resident_blocks(config, device)));

  const double limits[] = {real(each) * config.rows * config.columns * depth / rates.halves,
                           real(each) * (loaded + read) / shared_bytes_per_cycle,
                           real(each) * loaded / l2_bytes_per_cycle,
                           rounds * per_round_trip * depth / (config.depth * (config.stages - 1)),
                           2 * (real((rows + columns) * k) + sums) / dram};
  const double multiplying =
      (1 - overlap) * *std::max_element(std::begin(limits), std::end(limits)) +
      overlap * std::accumulate(std::begin(limits), std::end(limits), 0.0);
  const double ends =
      rounds * (per_round_trip + 2 * config.rows * config.columns / l2_bytes_per_cycle);
  const double adding =
      per_split_launch + 8 * sums * tiling.splits / l2_bytes_per_cycle / device.multiprocessors;
  return multiplying + ends + (tiling.splits == 1 ? 0 : adding);
}

}  // namespace

std::vector<Tiling> unsplit_tilings(const Device& device) {
  std::vector<Tiling> tilings;
  int number = 0;
  for (const GemmConfig& config : gemm_configs) {
    for (const bool swapped : {false, true}) {
      if (config.shared_bytes() > shared_limit(device)) continue;
      tilings.push_back(
          {number, config.rows, config.columns, swapped, Tiling::nothing, 1, Tiling::multistage});
    }
    ++number;
  }
  return tilings;
}

Tiling cheapest_tiling(const GemmShape& shape, const GemmPlan& plan, const Device& device) {
  Tiling best;
  double lowest = std::numeric_limits<double>::infinity();
  for (Tiling tiling : unsplit_tilings(device)) {
    const Index rows = (tiling.swapped ? plan.b : plan.a).rows;
    const Index columns = (tiling.swapped ? plan.a : plan.b).rows;
    const Index tiles = ceil_div(rows, tiling.rows()) * ceil_div(columns, tiling.columns());
    const auto filling = [&](Index blocks) {
      return most_splits(blocks * device.multiprocessors / tiles, rows * columns, shape.k);
    };
    for (const int splits : {1, filling(1), filling(2)}) {
      tiling.splits = splits;
      if (!plan.allows(tiling)) continue;
      const double estimate = cycles(rows, columns, shape.k, tiling, device);
      if (estimate < lowest) best = tiling;
      lowest = std::min(lowest, estimate);
    }
  }
  return best;
}

}  // namespace kiln::cuda::sm80
