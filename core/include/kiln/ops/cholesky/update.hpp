#pragma once

#include <kiln/ops/cholesky/panel.hpp>
#include <kiln/team/tile_choice.hpp>

namespace kiln::portable {

// One matrix's part in an update: target = old − source·sourceᵀ, on and below the diagonal.
template <class T>
struct Trapezoid {
  Strided<T, 2> source, target;
  Strided<const T, 2> old;
};

// The trapezoids for the `depth` columns before column `next`, in any batch.
template <class T>
struct AnyTrapezoids {
  CholeskyProblem<T> p;
  int next, depth;

  KOKKOS_INLINE_FUNCTION Trapezoid<T> operator()(Index at) const {
    const Strided<T, 2> l = p.mixed.matrix(p.l, at);
    const Index n = detail::skips(p, at) ? 0 : l.extent[0];
    return {block(l, next, next - depth, n, depth), block(l, next, next, n, n),
            block(unfactored(p, at, next - depth), next, next, n, n)};
  }
};

// Those of a regular batch in place. They leave the tile product more registers.
template <class T>
struct RegularTrapezoids {
  Strided<T, 3> source, target;

  KOKKOS_INLINE_FUNCTION Trapezoid<T> operator()(Index at) const {
    return {slice(source, at), slice(target, at), slice(target, at)};
  }
};

template <class T, class Tile, class Trapezoids>
struct UpdateTile {
  using Scratch = Tile;
  static constexpr int resident = resident_tiles;
  static constexpr int width = Tile::patches;

  Trapezoids trapezoids;
  Index down, across;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    // Rows run fastest, so a contiguous share of the tasks is whole columns of tiles. Taking those
    // from both ends in turn gives every share as much of the triangle.
    const Index turn = task / down % across;
    const Index column = (turn % 2 == 0 ? turn / 2 : across - 1 - turn / 2) * Tile::columns;
    const Index row = task % down * Tile::rows;
    if (column >= row + Tile::rows) return;
    const Trapezoid<T> t = trapezoids(task / (down * across));
    if (row >= t.target.extent[0] || column >= t.target.extent[1]) return;

    const auto old = block(t.old, row, column, Tile::rows, Tile::columns);
    const auto c = block(t.target, row, column, Tile::rows, Tile::columns);
    const auto lead = static_cast<int>(detail::smaller(row - column, Tile::columns));
    team::tile_product(
        member, segment(t.source, row, c.extent[0]), segment(t.source, column, c.extent[1]), c,
        scratch, [&](int i, int j) { return j <= i + lead ? old(i, j) : T{0}; },
        [&](int i, int j, T sum, T entry) {
          if (j <= i + lead) c(i, j) = detail::ieee::subtract(entry, sum);
        });
  }
};

}  // namespace kiln::portable
