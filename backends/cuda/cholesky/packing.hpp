#pragma once

// Kiln's own copies of large matrices are packed: only the tiles of the triangle are there, one
// after another. Their strides then hold within a tile only.

#include "cholesky/kernels.hpp"
#include "cholesky/schedule.hpp"

namespace kiln::cuda {

inline constexpr int tile_entries = tile_size * tile_size;

// Cut to the matrix. Packed matrices and their transposes have the same tiles in the same places.
template <class U>
KILN_FUNCTION Strided<U, 2> tile_at(const Strided<U, 2>& whole, bool packed, int row, int column) {
  Strided<U, 2> tile =
      block(whole, Index{row} * tile_size, Index{column} * tile_size, tile_size, tile_size);
  const Index before = row < column ? triangle_number(column) + row : triangle_number(row) + column;
  if (packed) tile.data = whole.data + before * tile_entries;
  return tile;
}

}  // namespace kiln::cuda
