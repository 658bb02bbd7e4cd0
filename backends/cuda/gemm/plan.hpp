#pragma once

// How a GEMM call is cut up, and the scratch memory that this takes.

#include <algorithm>
#include <kiln/cuda/gemm.hpp>
#include <vector>

#include "gemm/sm90_configs.hpp"

namespace kiln::cuda {

inline constexpr int gemm_step = 64;  // Of k: one swizzled line of 128 bytes.

// An operand whose lines run across its rows comes in squares of this many.
inline constexpr int square_rows = 64;

namespace sm100 {
// A tile has a row for each lane of tensor memory. Configuration i is i + 1 times this wide.
inline constexpr int tile_rows = 128;
inline constexpr int narrowest_tile = 16;
inline constexpr int widest_tile = 256;
}  // namespace sm100

// Each of the two packed operands, and the parts of a split product, stay within this.
inline constexpr Index gemm_scratch_share = Index{20} << 20;

// TMA reads lines of contiguous elements, aligned to 16 bytes. Other operands are packed first.
enum class Lines { along_k, across_rows, none };

Lines lines_of(const GemmOperand& operand, Index rows, Index k);

// What a choice's variant stands for. A tile is left · rightᵀ, where left is a(m, k) and right is
// b(n, k).
struct Tiling {
  // Two blocks with neighbouring tiles may share the loads of one operand, and four those of both.
  enum Shared { nothing, left, right, both };

  int config = 0;
  bool swapped = false;  // Left is b and right is a, so m gets the finer choice of widths.
  Shared shared = nothing;
  int splits = 1;          // Of k.
  bool blackwell = false;  // Its blocks share nothing.

  int configs() const {
    return blackwell ? sm100::widest_tile / sm100::narrowest_tile
                     : static_cast<int>(std::size(sm90::gemm_configs));
  }
  int rows() const { return blackwell ? sm100::tile_rows : sm90::gemm_configs[config].rows(); }
  int columns() const {
    return blackwell ? (config + 1) * sm100::narrowest_tile : sm90::gemm_configs[config].columns;
  }
  bool takes_right_across() const { return columns() % square_rows == 0; }

  // A cluster's patch of tiles.
  int patch_rows() const { return shared == right || shared == both ? 2 : 1; }
  int patch_columns() const { return shared == left || shared == both ? 2 : 1; }

  // A cluster stays within one group of multiprocessors, and fours leave some of them over.
  int clusters_at_once(int multiprocessors) const {
    const int usable = shared == both ? multiprocessors * 7 / 8 : multiprocessors;
    return std::max(1, usable / (patch_rows() * patch_columns()));
  }

  int variant() const {
    return config | int{swapped} << 5 | shared << 6 | (splits - 1) << 8 | int{blackwell} << 30;
  }
  static Tiling of(int variant) {
    return {variant & 31, (variant & 32) != 0, Shared(variant >> 6 & 3),
            (variant >> 8 & 0x3FFFFF) + 1, (variant >> 30 & 1) != 0};
  }
};

// Those of compute capability 9.0 or 10.0.
std::vector<Tiling> unsplit_tilings(int capability);

// As many as fit one wave, with two steps each at least. A wave has room for `copies` of the
// product, which has this many sums.
inline int most_splits(Index copies, Index sums, Index k) {
  const Index fitting = gemm_scratch_share / Index{sizeof(float)} / sums;
  return static_cast<int>(std::min({copies, k / gemm_step / 2, fitting}));
}

// The operand with more rows is streamed past the other.
inline bool streams_right(Index left_rows, Index right_rows) { return left_rows <= right_rows; }

// An operand that needs packing goes through scratch memory some rows at a time.
struct Passes {
  Index rows = 0;
  Lines lines = Lines::none;  // As TMA will find them.
  Index packed_bytes = 0;
};

struct GemmPlan {
  Passes a, b;
  Index steps;
  Index packed_pitch;  // In elements.

  explicit GemmPlan(const GemmShape& shape);

  Index scratch_bytes(const Tiling& tiling) const {
    const Index parts = tiling.splits == 1 ? 0 : tiling.splits * a.rows * b.rows;
    return a.packed_bytes + b.packed_bytes + parts * Index{sizeof(float)};
  }

  // Whether there is a kernel for this.
  bool allows(const Tiling& tiling) const;
};

}  // namespace kiln::cuda
