#pragma once

// Where the packed tiles of a few matrices lie in scratch memory, at full range.

#include "blocks/sizes.hpp"

namespace kiln::cuda {

// What a call may borrow beyond the size of its operands.
inline constexpr Index spare_scratch_bytes = Index{64} << 20;

template <class T>
struct PackedTiles {
  static constexpr Index tile_bytes = tile_entries * (sizeof(T) == 4 ? 6 : 8);

  int down, deep;       // In tiles.
  bool lower = false;   // Whether there are none above the diagonal.
  bool shared = false;  // Whether one matrix serves all.
  char* base = nullptr;

  KILN_FUNCTION Index before(int row) const {
    return lower ? triangle_number(row) : Index{row} * deep;
  }
  Index bytes(Index matrices) const { return (shared ? 1 : matrices) * before(down) * tile_bytes; }

  // The tiles of one row follow each other.
  KILN_FUNCTION Index index(int matrix, int row, int depth) const {
    return (shared ? 0 : matrix) * before(down) + before(row) + depth;
  }
  KILN_FUNCTION char* tile(int matrix, int row, int depth) const {
    return base + index(matrix, row, depth) * tile_bytes;
  }
};

// What a kernel packs at a time, where all of its operands would not fit.
struct TileGroup {
  Index matrices;
  int deep;  // In tiles.
};

inline int tiles_in(Index length) { return static_cast<int>(detail::ceil_div(length, tile_size)); }

// The size of the fewest even groups, of at most `most`, that make `count`.
inline Index even_group(Index count, Index most) {
  return detail::ceil_div(count, detail::ceil_div(count, most < 1 ? 1 : most));
}

// The order of a form's matrix `at`. No later one is larger.
template <class Form>
Index order_at(const Form& p, Index at) {
  return p.mixed && p.mixed.on_host != nullptr ? p.mixed.on_host[at].order : p.order();
}

// The bytes of the elements of an input or output, of which one matrix may serve the batch.
template <class U>
Index bytes_of(const Strided<U, 3>& matrices) {
  return (matrices.stride[0] == 0 ? slice(matrices, 0).size() : matrices.size()) * Index{sizeof(U)};
}

}  // namespace kiln::cuda
