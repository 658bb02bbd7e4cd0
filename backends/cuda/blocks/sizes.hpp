#pragma once

// The sizes that the blocked kernels share with the host code that plans their memory.

#include <kiln/base/scalar.hpp>

namespace kiln::cuda {

inline constexpr int cache_line = 128;
inline constexpr int tile_size = 128;
inline constexpr int tile_entries = tile_size * tile_size;
// The rows of a matrix that a tile takes: a complex number has two.
template <class T>
inline constexpr int tile_order = tile_size / detail::Scalar<T>::parts;
// A tile has as many panels of 16 columns as it has warp tiles of 16 rows.
inline constexpr int tile_warps = tile_size / 16;
// A packed tile is read in chunks, each of some whole columns.
inline constexpr int chunk_bytes = 16384;

// A power of two, as the 16 highest bits of a T.
template <class T>
struct Scale {
  std::uint16_t bits;
};

// Of rows that are packed for a tile product at full accuracy, with a scale for each.
template <class T>
Index packed_rows_bytes(const Strided<const T, 2>& rows) {
  const Index deep = detail::ceil_div(rows.extent[1], tile_size);
  return detail::ceil_div(rows.extent[0], tile_size) * (deep * tile_entries + tile_size) *
         Index{sizeof(T)};
}

KILN_FUNCTION constexpr Index triangle_number(Index side) { return side * (side + 1) / 2; }

}  // namespace kiln::cuda
