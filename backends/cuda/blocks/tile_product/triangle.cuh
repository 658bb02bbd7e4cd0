#pragma once

// A `subtract_last` on mma.sync. A warp multiplies only as far as its diagonal, so the first warp,
// whose pivots are next, is done first.

#include "blocks/tile_product/contract.cuh"

namespace kiln::cuda {

// `get(chunk, panel, warp, core, lane)` reads 8 rows of what a warp has `put`.
template <class Product, int Chunks, class T, class Stages, class Take, class Get>
__device__ __forceinline__ void subtract_triangles(FullWarpTile<T>& warp_tile, Stages& ring,
                                                   const Take& take, const Get& get) {
  constexpr int panels = tile_warps / tile_chunks<Product>;
  constexpr Pair<T> nothing{{-T{0}, -T{0}}};  // Unlike +0, it needs no addition.
  const int own = warp_index();
  const Lane lane = Lane::kept();
#pragma unroll 1
  for (int count = 0; count < Chunks; ++count) {
    if (count > 0) ring.release();
    const char* const chunk = take(count);
    Fragment<T> rows[panels][2];
#pragma unroll
    for (int i = 0; i < 2 * panels; ++i) {
      const FragmentB<T> both = get(chunk, i / 2, own, i % 2, lane);
      rows[i / 2][0].core[i % 2] = both.left;
      rows[i / 2][1].core[i % 2] = both.right;
    }
#pragma unroll
    for (int b = 0; b < tile_fragments; ++b) {
      if (b / 2 > own) break;
      Fragment<T> sum{{nothing, nothing}};
#pragma unroll
      for (int panel = 0; panel < panels; ++panel)
        sum = minus_product(sum, rows[panel], get(chunk, panel, b / 2, b % 2, lane));
      warp_tile.fragment[b] = plus(warp_tile.fragment[b], sum);
    }
  }
}

}  // namespace kiln::cuda
