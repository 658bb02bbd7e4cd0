#pragma once

// Zeroes what a `WarpTileWriter` leaves of a factor's other triangle.

#include "blocks/warp_tile_io.cuh"

namespace kiln::cuda {

// A warp takes the strips from `first` to before `end` of a tile that is up to `Size` wide. A strip
// is as many rows or columns as a warp tile has, whichever lie closer together in memory. Of a
// diagonal tile, it zeroes only the squares of that size above the diagonal. Nothing reads them, so
// L2 may drop them first.
template <int Size, class T>
__device__ void zero_strips(Strided<T, 2> tile, bool diagonal, int first, int end) {
  constexpr int rows = warp_rows / detail::Scalar<T>::parts;
  using Number =
      std::conditional_t<detail::is_complex<T>, std::conditional_t<sizeof(T) == 8, int2, int4>, T>;
  constexpr int wide = 16 / sizeof(T);
  const bool columns = tile.stride[0] < tile.stride[1];
  if (columns) tile = transposed(tile);
  const auto lines = static_cast<int>(tile.extent[0]);
  const auto length = static_cast<int>(tile.extent[1]);
  const auto zero = [&](auto zeros) {
    constexpr int count = sizeof(zeros) / sizeof(T);
    const int j = lane_index() * count;
#pragma unroll 1
    for (int line = first * rows; line < end * rows; line += rows) {
      const int from = diagonal && !columns ? line + rows : 0;
      const int left = (diagonal && columns ? line : length) - from - j;
      T* address = &tile(line, from + j);
#pragma unroll(count > 1 ? 2 : 1)
      for (int i = left > 0 ? min(rows, lines - line) : 0; i > 0; --i, address += tile.stride[0]) {
#pragma unroll
        for (int ahead = 0; ahead < Size; ahead += warp_size * count) {
          if (ahead == 0 || ahead < left)
            __stcs(reinterpret_cast<decltype(zeros)*>(address +
                                                      ahead * (count > 1 ? 1 : tile.stride[1])),
                   zeros);
        }
      }
    }
  };
  has_aligned_rows(tile) && length % wide == 0 ? zero(int4{}) : zero(Number{});
}

}  // namespace kiln::cuda
