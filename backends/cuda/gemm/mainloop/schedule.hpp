#pragma once

// Which tiles, and which steps of k, each block takes.

#include "blocks/divisor.hpp"
#include "gemm/plan.hpp"

namespace kiln::cuda {

struct GemmTask {
  int row, column;  // In tiles. Those of a patch but the first may lie outside the product.
  int split;
  int first_step, steps;
};

// A tile outside the product loads its neighbour's rows. If two blocks shared nothing, one could
// release a stage a whole round early, and the other would take that for a third block's release.
KILN_FUNCTION int first_row_to_load(int tile, int tile_rows, int rows) {
  return tile * tile_rows < rows ? tile * tile_rows : (tile - 1) * tile_rows;
}

// A job is one split of a patch: a tile, or the neighbouring tiles of a cluster. Patches go down a
// strip of the product's shorter side and then along the longer, so that the blocks of a wave share
// their operands in L2.
class GemmSchedule {
 public:
  GemmSchedule() = default;

  // The product is `rows` of A by `columns` of B.
  GemmSchedule(Index rows, Index columns, Index k, const Tiling& tiling)
      : patch_rows_(tiling.patch_rows()),
        patch_columns_(tiling.patch_columns()),
        streams_b_(streams_b(rows, columns)) {
    const auto count = [](Index all, Index each) {
      return static_cast<int>(detail::ceil_div(all, each));
    };
    int tiles_down = count(rows, Index{tiling.rows()} * patch_rows_);
    int along = count(columns, Index{tiling.columns()} * patch_columns_);
    if (!streams_b_) std::swap(tiles_down, along);
    const int strip = count(tiles_down, count(std::min(rows, columns), widest_strip));
    last_strip_ = (tiles_down - 1) / strip;
    patches_ = Divisor(tiles_down * along);
    strip_patches_ = Divisor(strip * along);
    strip_ = Divisor(strip);
    last_ = Divisor(tiles_down - last_strip_ * strip);
    jobs_ = tiles_down * along * tiling.splits;
    steps_ = count(k, gemm_step) / tiling.splits;
    longer_splits_ = count(k, gemm_step) % tiling.splits;
  }

  KILN_FUNCTION int jobs() const { return jobs_; }
  KILN_FUNCTION int cluster() const { return patch_rows_ * patch_columns_; }
  // The operand along the longer side: 0 for A, 1 for B.
  int streamed_side() const { return streams_b_ ? 1 : 0; }
  // With no more blocks than the waves need, they all finish together.
  Index blocks(int clusters_at_once) const {
    return detail::ceil_div(jobs_, detail::ceil_div(jobs_, clusters_at_once)) * cluster();
  }
  bool streams_once() const { return last_strip_ == 0 && strip_.value() == 1; }

  KILN_FUNCTION GemmTask task(int job, int rank) const {
    const int split = patches_.divide(job);
    const int strip = strip_patches_.divide(job);
    const int on = (strip == last_strip_ ? last_ : strip_).divide(job);
    const int down = strip * strip_.value() + job;
    const bool longer = split < longer_splits_;
    return {(streams_b_ ? down : on) * patch_rows_ + (rank & (patch_rows_ - 1)),
            (streams_b_ ? on : down) * patch_columns_ + (rank >> (patch_rows_ - 1)), split,
            split * steps_ + (longer ? split : longer_splits_), steps_ + (longer ? 1 : 0)};
  }

 private:
  static constexpr int widest_strip = 2560;  // In rows; a wave is then about square.

  int patch_rows_ = 1, patch_columns_ = 1;
  bool streams_b_ = true;
  Divisor patches_, strip_patches_, strip_, last_;
  int last_strip_ = 0;
  int jobs_ = 0, steps_ = 0, longer_splits_ = 0;
};

}  // namespace kiln::cuda
