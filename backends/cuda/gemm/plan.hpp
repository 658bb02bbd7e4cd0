#pragma once

// How a GEMM call is cut up, and the scratch memory that this takes.

#include <algorithm>
#include <kiln/cuda/gemm.hpp>
#include <vector>

#include "gemm/sm90_configs.hpp"

namespace kiln::cuda {

inline constexpr int gemm_step = 64;  // Of k: one swizzled line of 128 bytes.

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
  int splits = 1;  // Of k.

  // A cluster's patch of tiles.
  int patch_rows() const { return shared == right || shared == both ? 2 : 1; }
  int patch_columns() const { return shared == left || shared == both ? 2 : 1; }

  // A cluster stays within one group of multiprocessors, and fours leave some of them over.
  int clusters_at_once(int multiprocessors) const {
    const int usable = shared == both ? multiprocessors * 7 / 8 : multiprocessors;
    return std::max(1, usable / (patch_rows() * patch_columns()));
  }

  int variant() const { return config | int{swapped} << 5 | shared << 6 | (splits - 1) << 8; }
  static Tiling of(int variant) {
    return {variant & 31, (variant & 32) != 0, Shared(variant >> 6 & 3), (variant >> 8) + 1};
  }
};

std::vector<Tiling> unsplit_tilings();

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
