#pragma once

#include "blocks/fragment_rows.cuh"

namespace kiln::cuda {

// c = alpha·sums + beta·c, for a warp's 16 rows of a tile from `row` on, given the negated sums.
// `mirror` is the tile's image across the diagonal, transposed, or has no data.
template <class T, class V, int Count>
__device__ __forceinline__ void store_sums(Fragment<V> (&x)[Count], V alpha, V beta,
                                           const Strided<T, 2>& tile, const Strided<T, 2>& mirror,
                                           int row, bool diagonal) {
  constexpr int together = Count < 4 ? Count : 4;
  const auto rows_of = [&](const Strided<T, 2>& whole) {
    FragmentRows<T> rows(whole, row);
    if (diagonal) rows.keep_lower(row);
    return rows;
  };
  const FragmentRows<T> rows = rows_of(tile);
  scale_fragments(x, -alpha, x);
  if (beta != 0) {
#pragma unroll
    for (int first = 0; first < Count; first += together) {
      Fragment<T> old[together];
      rows.read(old, first);
#pragma unroll
      for (int at = 0; at < 4 * together; ++at) {
        V& value = x[first + at / 4].core[at / 2 % 2].at[at % 2];
        value = fma(beta, V{old[at / 4].core[at / 2 % 2].at[at % 2]}, value);
      }
    }
  }
  rows.write(x);
  if (mirror.data != nullptr) rows_of(mirror).write(x);
}

}  // namespace kiln::cuda
