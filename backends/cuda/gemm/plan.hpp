#pragma once

// How a GEMM call is cut up, and the scratch memory that this takes.

#include <algorithm>
#include <kiln/cuda/shapes.hpp>
#include <vector>

#include "runtime/table.hpp"

namespace kiln::cuda {

inline constexpr int gemm_step = 64;  // Of k: one swizzled line of 128 bytes.

// An MN-major operand comes in TMA boxes of this many rows.
inline constexpr int box_rows = 64;

inline constexpr int largest_cluster = 8;

// Each of the two packed operands, and the parts of a split product, stay within this.
inline constexpr Index gemm_scratch_share = Index{20} << 20;

// The index along which an operand is contiguous. TMA reads such lines if they are aligned to 16
// bytes. Other operands are packed first.
enum class Major { k, mn, none };

Major major_of(const GemmOperand& operand, Index rows, Index k);
// The same whatever the alignment.
Major contiguous_along(const GemmOperand& operand, Index rows, Index k);

// One configuration of an architecture's kernel. A tile is A·Bᵀ in the tensor cores' terms:
// A is from a(m, k), and B from b(n, k).
struct Tiling {
  // Two blocks with neighbouring tiles may share the loads of one operand, and four those of both.
  enum Shared { nothing, operand_a, operand_b, both };

  // The middle three have a block for each tile. `direct` reads any pitch, and `multistage` reads
  // by cp.async what TMA could. The two persistent blocks of a `cta_pair` share B by holding half
  // each.
  enum Kind { persistent, short_product, direct, multistage, cta_pair };

  int config = 0;  // In the numbering of that kind, on that architecture.
  int tile_rows = 0, tile_columns = 0;
  bool swapped = false;  // A is b and B is a, so m gets the finer choice of widths.
  Shared shared = nothing;
  int splits = 1;  // Split-K.
  Kind kind = persistent;

  int rows() const { return tile_rows; }
  int columns() const { return tile_columns; }
  int b_rows() const { return kind == cta_pair ? columns() / 2 : columns(); }  // In a block.
  bool takes_mn_major_b() const { return kind == direct || b_rows() % box_rows == 0; }

  bool splits_in_clusters() const { return kind == short_product || kind == direct; }
  bool adds_parts_later() const { return splits > 1 && !splits_in_clusters(); }

  // A cluster's patch of tiles.
  int patch_rows() const { return shared == operand_b || shared == both ? 2 : 1; }
  int patch_columns() const { return shared == operand_a || shared == both ? 2 : 1; }

  // A cluster stays within one group of multiprocessors, and fours leave some of them over.
  int clusters_at_once(int multiprocessors) const {
    const int usable = shared == both ? multiprocessors * 10 / 11 : multiprocessors;
    return std::max(1, usable / (patch_rows() * patch_columns()));
  }
};

// As many as fit one wave, with two steps each at least. A wave has room for `copies` of the
// product, which has this many sums.
inline int most_splits(Index copies, Index sums, Index k) {
  const Index fitting = gemm_scratch_share / Index{sizeof(float)} / sums;
  return static_cast<int>(std::min({copies, k / gemm_step / 2, fitting}));
}

// The operand with more rows is streamed past the other.
inline bool streams_b(Index a_rows, Index b_rows) { return a_rows <= b_rows; }

// An operand that needs packing goes through scratch memory some rows at a time.
struct Passes {
  Index rows = 0;
  Major major = Major::none;  // As TMA will find them.
  Index packed_bytes = 0;
};

struct GemmPlan {
  Passes a, b;
  Index steps;
  Index packed_pitch;  // In elements.

  explicit GemmPlan(const GemmShape& shape, bool direct = false);

  Index packed_bytes() const { return a.packed_bytes + b.packed_bytes; }
  Index scratch_bytes(const Tiling& tiling) const {
    const Index parts = tiling.adds_parts_later() ? tiling.splits * a.rows * b.rows : 0;
    return packed_bytes() + parts * Index{sizeof(float)};
  }

  bool allows(const Tiling& tiling) const;
};

// What an architecture's kernel tells the planner.
struct GemmKernel {
  std::string_view name;
  std::vector<Tiling> (*unsplit_tilings)(const Device& device);
  // Its estimate of the fastest tiling among those that the plan allows.
  Tiling (*cheapest_tiling)(const GemmShape& shape, const GemmPlan& plan, const Device& device);
};

// The parameters of a row's plan.
struct GemmLaunch {
  const GemmKernel* kernel;
  Tiling tiling;
  bool packs;
};

// Declines a tiling that the operands do not allow.
Plan plan_tiling(const GemmShape& shape, const GemmKernel& kernel, const Tiling& tiling);

// TMA must take both operands. With several splits, their products follow each other from `c` on,
// `c.size()` elements apart.
using MultiplyTiles = cudaError_t(Any<ops::Gemm> problem, const Tiling& tiling, const Queue& queue);

// A copy of a 16-bit matrix of any layout, to rows that are contiguous and padded to 16 bytes.
struct Packing {
  Strided<const std::uint16_t, 2> from;
  Strided<std::uint16_t, 2> to;
};

// Either may be empty.
cudaError_t pack_rows(const Packing& first, const Packing& second, cudaStream_t stream);

// Finishes split-K: c = alpha·Σ parts + beta·c, in the order of the parts. They follow each other,
// each contiguous, and column-major if c is.
cudaError_t add_parts(const void* parts, int count, Any<ops::Gemm> problem, cudaStream_t stream);

}  // namespace kiln::cuda
