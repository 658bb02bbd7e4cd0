// The tilings, and which of them are worth an estimate. The limits were measured on an H100.

#include <limits>

#include "gemm/sm90/cost.hpp"
#include "gemm/sm90/short/configs.hpp"

namespace kiln::cuda::sm90 {
namespace {

constexpr Index most_bytes_split_in_clusters = Index{6} << 20;
constexpr Index most_bytes_in_quads = Index{64} << 20;

// Beyond these, the persistent kernel's single blocks and pairs win.
Index most_waves(const Tiling& tiling) {
  if (tiling.kind == Tiling::direct) return 16;
  const bool few = tiling.kind == Tiling::short_product || tiling.shared == Tiling::both;
  return few ? 4 : std::numeric_limits<int>::max();
}

class Search {
 public:
  Search(const GemmShape& shape, int multiprocessors)
      : shape_(shape), multiprocessors_(multiprocessors) {}

  void consider(const GemmPlan& plan, Tiling tiling) {
    if (!plan.allows(tiling)) return;
    const Side a(plan.a, shape_.a, shape_.m);
    const Side b(plan.b, shape_.b, shape_.n);
    if (!suits(tiling.swapped ? b : a, tiling.swapped ? a : b, tiling)) return;
    const Estimate estimate(a, b, shape_.k, tiling, multiprocessors_);
    const Index clusters = tiling.clusters_at_once(multiprocessors_);
    if (estimate.patches() > most_waves(tiling) * clusters) return;
    const auto with = [&](int splits) {
      tiling.splits = splits;
      if (const double cycles = estimate.cycles(splits); cycles < lowest_) {
        lowest_ = cycles;
        best_ = tiling;
      }
    };
    with(1);
    if (tiling.kind != Tiling::persistent) {
      for (const int splits : {2, 3, 4, largest_cluster}) {
        if (plan.steps >= 2 * splits && estimate.patches() * splits <= room_for(tiling, splits))
          with(splits);
      }
    } else if (tiling.shared == Tiling::nothing ||
               (tiling.shared != Tiling::both && (a.splits_sectors() || b.splits_sectors()))) {
      // Pairs repay a split only where TMA's requests are the limit.
      const int splits = most_splits(clusters / estimate.patches(), a.rows * b.rows, shape_.k);
      if (splits > 1) with(splits);
    }
  }

  const Tiling& best() const { return best_; }

 private:
  bool suits(const Side& rows, const Side& columns, const Tiling& tiling) const {
    const bool oversized =
        tiling.rows() >= rows.rows + fragment_rows ||
        (tiling.columns() > box_rows && tiling.columns() >= 2 * columns.rows + 48);
    const bool shares_with_nobody =
        (tiling.patch_rows() > 1 && rows.rows <= tiling.rows()) ||
        (tiling.patch_columns() > 1 && columns.rows <= tiling.columns());
    if (oversized || shares_with_nobody) return false;
    // A stream needs the persistent kernel's prefetches, and every multiprocessor.
    const Side& longer = streams_b(rows.rows, columns.rows) ? columns : rows;
    const Index bytes = 2 * longer.all_rows * shape_.k;
    if (tiling.shared == Tiling::both)
      return bytes < (longer.alignment < line_bytes ? most_bytes_in_quads : smallest_stream);
    return tiling.kind != Tiling::short_product || bytes < smallest_stream;
  }

  // Blocks that run at once, in clusters of this size. Large clusters leave multiprocessors over.
  Index room_for(const Tiling& tiling, int cluster) const {
    if (tiling.kind == Tiling::direct) return Index{2} * multiprocessors_;
    if (2 * (shape_.m + shape_.n) * shape_.k >= most_bytes_split_in_clusters) return 0;
    return multiprocessors_ * (cluster == 2 ? 11 : cluster < largest_cluster ? 10 : 8) / 11;
  }

  const GemmShape& shape_;
  int multiprocessors_;
  Tiling best_;
  double lowest_ = std::numeric_limits<double>::infinity();
};

}  // namespace

std::vector<Tiling> unsplit_tilings(const Device& /*device*/) {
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
  const auto add_short = [&](const auto& configs, Tiling::Kind kind) {
    number = 0;
    for (const auto& config : configs) {
      for (const bool swapped : {false, true})
        tilings.push_back({number, config.rows, config.columns, swapped, Tiling::nothing, 1, kind});
      ++number;
    }
  };
  add_short(short_configs, Tiling::short_product);
  add_short(direct_configs, Tiling::direct);
  return tilings;
}

Tiling cheapest_tiling(const GemmShape& shape, const GemmPlan& plan, const Device& device) {
  const GemmPlan direct(shape, true);
  const bool direct_spares_packing = direct.packed_bytes() < plan.packed_bytes();
  Search search(shape, device.multiprocessors);
  for (const Tiling& tiling : unsplit_tilings(device)) {
    if (tiling.kind != Tiling::direct) {
      search.consider(plan, tiling);
    } else if (direct_spares_packing) {
      search.consider(direct, tiling);
    }
  }
  return search.best();
}

}  // namespace kiln::cuda::sm90
