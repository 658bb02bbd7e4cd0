// Estimates a tiling's time in cycles. The constants are fitted to the times of some 2,000 tilings
// of 40 shapes on an H100; on those shapes the cheapest is on average within 2% of the fastest.

#include <cmath>
#include <limits>

#include "gemm/sm90/configs.hpp"

namespace kiln::cuda::sm90 {
namespace {

using detail::ceil_div;

constexpr double products_per_cycle = 2048;
constexpr double shortest_step = 230;
constexpr double per_line_received = 2;
constexpr double per_line_requested = 1.7;
constexpr double per_tile = 660;
constexpr double per_launch = 1400;
constexpr double per_clustered_launch = 3300;

// For the device as a whole.
constexpr double per_byte_read = 0.52e-3;
constexpr double per_byte_written = 0.64e-3;
constexpr double per_line_from_l2 = 2.9e-3;
constexpr double per_sum_in_last_tile = 0.24;  // Nothing overlaps its stores.

// Fractions by which reading from DRAM slows down.
constexpr double if_all_idle = 0.1;
constexpr double if_read_again = 0.34;
constexpr double if_runs_halve = 0.042;

constexpr double per_split_launch = 3200;
constexpr double per_split = 37;
constexpr double per_sum_in_parts = 3.8e-3;

// Near the largest, and higher when limits are close enough to get in each other's way.
double soft_max(double a, double b, double c = 0) {
  const auto eighth_power = [](double x) { return x * x * x * x * x * x * x * x; };
  return std::sqrt(std::sqrt(std::sqrt(eighth_power(a) + eighth_power(b) + eighth_power(c))));
}

// One operand under a tiling.
struct Side {
  Index rows;
  bool mn_major;
  bool unaligned;  // Lines that split a 32-byte sector take TMA twice as long.
  int tile = 0;
  int patch = 1;  // In tiles.

  Side(const Passes& passes, const GemmOperand& operand)
      : rows(passes.rows),
        mn_major(passes.major == Major::mn),
        unaligned(passes.packed_bytes == 0 &&
                  (mn_major ? 2 * operand.k_stride : operand.row_bytes) % 32 != 0) {}

  Index patches() const { return ceil_div(rows, Index{tile} * patch); }
  double lines() const {
    const Index used = std::min<Index>(rows, tile);
    return static_cast<double>(mn_major ? ceil_div(used, box_rows) * box_rows : used);
  }
  double requests() const { return lines() * (unaligned ? 2 : 1); }
};

class Estimate {
 public:
  Estimate(const Side& a, const Side& b, Index k, const Tiling& tiling, int multiprocessors)
      : a_(tiling.swapped ? b : a), b_(tiling.swapped ? a : b), k_(k) {
    a_.tile = tiling.rows();
    b_.tile = tiling.columns();
    a_.patch = tiling.patch_rows();
    b_.patch = tiling.patch_columns();
    cluster_ = a_.patch * b_.patch;
    clusters_ = tiling.clusters_at_once(multiprocessors);
    patches_ = a_.patches() * b_.patches();
  }

  bool fits_one_wave() const { return patches_ <= clusters_; }

  int most_splits() const { return cuda::most_splits(clusters_ / patches_, a_.rows * b_.rows, k_); }

  double cycles(int splits) const {
    const auto jobs = static_cast<double>(patches_ * splits);
    const double waves = std::ceil(jobs / static_cast<double>(clusters_));
    const auto steps = static_cast<double>(ceil_div(k_, Index{gemm_step} * splits));
    const double requests = a_.requests() / b_.patch + b_.requests() / a_.patch;
    const double step =
        soft_max(a_.tile * b_.tile * gemm_step / products_per_cycle,
                 per_line_received * (a_.lines() + b_.lines()), per_line_requested * requests);
    const double in_blocks = waves * (steps * std::max(step, shortest_step) + per_tile) +
                             (cluster_ > 1 ? per_clustered_launch : per_launch);
    const double busy = std::ceil(jobs / waves) / static_cast<double>(clusters_);
    const double adding =
        splits == 1 ? 0 : per_split_launch + splits * (per_split + per_sum_in_parts * sums());
    return soft_max(in_blocks, in_dram(busy)) + per_sum_in_last_tile * a_.lines() * b_.lines() +
           per_line_from_l2 * jobs * cluster_ * steps * requests + adding;
  }

 private:
  double sums() const { return static_cast<double>(a_.rows * b_.rows); }

  double in_dram(double busy) const {
    const bool b_streams = streams_b(a_.rows, b_.rows);
    const Side& streamed = b_streams ? b_ : a_;
    const bool read_again = (b_streams ? a_ : b_).patches() > 1;
    const double run = streamed.mn_major ? streamed.tile : 128;  // Of contiguous elements.
    const double slowed = 1 + if_all_idle * (1 - busy) + (read_again ? if_read_again : 0) +
                          if_runs_halve * (128 / run - 1);
    const auto elements = static_cast<double>((a_.rows + b_.rows) * k_);
    return 2 * (per_byte_read * slowed * elements + per_byte_written * sums());
  }

  Side a_, b_;
  Index k_;
  int cluster_;
  Index clusters_, patches_;
};

}  // namespace

std::vector<Tiling> unsplit_tilings() {
  std::vector<Tiling> tilings;
  int number = 0;
  for (const GemmConfig& config : gemm_configs) {
    for (const bool swapped : {false, true}) {
      for (const auto shared :
           {Tiling::nothing, Tiling::operand_a, Tiling::operand_b, Tiling::both})
        tilings.push_back({number, config.rows(), config.columns, swapped, shared});
    }
    ++number;
  }
  return tilings;
}

Tiling cheapest_tiling(const GemmShape& shape, const GemmPlan& plan, int multiprocessors) {
  const Side a(plan.a, shape.a);
  const Side b(plan.b, shape.b);
  Tiling best;
  double lowest = std::numeric_limits<double>::infinity();
  for (Tiling tiling : unsplit_tilings()) {
    if (!plan.allows(tiling)) continue;
    const Estimate estimate(a, b, shape.k, tiling, multiprocessors);
    // Over several waves, the multiprocessors that fours leave idle cost more than they save.
    if (tiling.shared == Tiling::both && !estimate.fits_one_wave()) continue;
    const auto consider = [&](int splits) {
      tiling.splits = splits;
      if (const double cycles = estimate.cycles(splits); cycles < lowest) {
        lowest = cycles;
        best = tiling;
      }
    };
    consider(1);
    if (const int splits = estimate.most_splits(); splits > 1) consider(splits);
  }
  return best;
}

}  // namespace kiln::cuda::sm90
