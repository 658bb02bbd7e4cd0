#pragma once

#include <kiln/base/strided.hpp>
#include <kiln/base/types.hpp>
#include <kiln/team/for_each.hpp>

namespace kiln::team {

/// Sized to stay within the 32 KiB of level-0 scratch that host backends have.
template <class Acc>
struct TileScratch {
  static constexpr int size = sizeof(Acc) == 4 ? 64 : 32;
  static constexpr int depth = 16;
  static constexpr int patch = 4;  // One thread holds patch by patch sums in registers.
  static constexpr int patches = (size / patch) * (size / patch);

  using Slab = Acc[depth][size + patch];
  Slab a, b;
  Acc sum[size][size];

  template <class Member, class In>
  KOKKOS_INLINE_FUNCTION static void stage(const Member& member, const Strided<In, 2>& from,
                                           Slab& to) {
    for_each_in_tile<size, depth>(member, from, [&](int i, int k) {
      const bool inside = i < from.extent[0] && k < from.extent[1];
      to[k][i] = inside ? detail::convert<Acc>(from(i, k)) : Acc{0};
    });
  }

  KOKKOS_INLINE_FUNCTION void multiply_patch(int row, int column) {
    Acc part[patch][patch] = {};
    for (int k = 0; k < depth; ++k) {
      for (int i = 0; i < patch; ++i) {
        for (int j = 0; j < patch; ++j) part[i][j] += a[k][row + i] * b[k][column + j];
      }
    }
    for (int i = 0; i < patch; ++i) {
      for (int j = 0; j < patch; ++j) sum[row + i][column + j] += part[i][j];
    }
  }
};

/// Forms a·bᵀ for a(m, k) and b(n, k), and calls `finish(i, j, value)` once for each element of the
/// m by n tile c. m and n are at most TileScratch::size; k is any length.
template <class Member, class In, class Out, class Acc, class Finish>
KOKKOS_INLINE_FUNCTION void tile_product(const Member& member, const Strided<In, 2>& a,
                                         const Strided<In, 2>& b, const Strided<Out, 2>& c,
                                         TileScratch<Acc>& scratch, const Finish& finish) {
  using Tile = TileScratch<Acc>;
  for_each(member, Tile::size * Tile::size,
           [&](int at) { scratch.sum[at / Tile::size][at % Tile::size] = 0; });
  for (Index k = 0; k < a.extent[1]; k += Tile::depth) {
    Tile::stage(member, block(a, 0, k, Tile::size, Tile::depth), scratch.a);
    Tile::stage(member, block(b, 0, k, Tile::size, Tile::depth), scratch.b);
    for_each(member, Tile::patches, [&](int at) {
      const int row = at / (Tile::size / Tile::patch) * Tile::patch;
      const int column = at % (Tile::size / Tile::patch) * Tile::patch;
      if (row < c.extent[0] && column < c.extent[1]) scratch.multiply_patch(row, column);
    });
  }
  for_each_in_tile<Tile::size, Tile::size>(member, c, [&](int i, int j) {
    if (i < c.extent[0] && j < c.extent[1]) finish(i, j, scratch.sum[i][j]);
  });
}

}  // namespace kiln::team
