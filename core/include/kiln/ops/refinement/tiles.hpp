#pragma once

// Refinement's passes over the triangle of A, with a team for each tile.

#include <kiln/dispatch/teams.hpp>
#include <kiln/ops/refinement/problem.hpp>
#include <kiln/team/crossing.hpp>

namespace kiln::portable {

// Numbers the tiles of the triangles. A short row of tiles is paired with a long one.
struct LowerTiles {
  static constexpr int side = detail::residual_tile;

  Index batch, down;

  explicit LowerTiles(const detail::LinearSystems& p)
      : batch(p.batch()), down(detail::ceil_div(p.order(), side)) {}

  KOKKOS_INLINE_FUNCTION Index each() const { return down * (down + 1) / 2; }
  Index count() const { return batch * each(); }

  struct Tile {
    Index matrix, row, column;

    template <class T>
    KOKKOS_INLINE_FUNCTION Strided<T, 2> of(const Strided<T, 3>& all) const {
      return block(slice(all, matrix), row * side, column * side, side, side);
    }

    // Copies the part that is in the triangle. Each of `Lanes` lanes calls this.
    template <int Lanes, class T>
    KOKKOS_INLINE_FUNCTION void copy(const Strided<const double, 3>& from, const Strided<T, 2>& to,
                                     OtherTriangle other, int lane) const {
      detail::Crossing::of_tile<side, side, Lanes>(detail::lies_by_rows(from), lane)
          .template copy<16>(of(from), to, (row - column) * side, other);
    }
  };

  KOKKOS_INLINE_FUNCTION Tile operator[](Index task) const {
    const Index matrix = task / each();
    const Index pair = task % each() / (down + 1);
    const Index place = task % each() % (down + 1);
    return place <= pair ? Tile{matrix, pair, place}
                         : Tile{matrix, down - 1 - pair, place - pair - 1};
  }
};

struct NarrowTiles {
  using Scratch = NoScratch;
  static constexpr int width = 2 * LowerTiles::side;

  LowerTiles tiles;
  Strided<const double, 3> a;
  Strided<float, 3> narrow;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    const LowerTiles::Tile tile = tiles[task];
    team::for_each(member, width, [&](int lane) {
      tile.copy<width>(a, tile.of(narrow), OtherTriangle::keep, lane);
    });
  }
};

// symv, with one reading of A: tile (i, j) gives A(i, j)·x(j) to the rows of block i as their part
// j, and A(i, j)ᵀ·x(i) to those of block j as their part i + 1.
struct MultiplyTiles {
  static constexpr int side = LowerTiles::side;
  static constexpr int width = 2 * side;
  struct Scratch {
    double a[side][side + 1];
    double x[width];
  };

  LowerTiles tiles;
  detail::LinearSystems p;
  Strided<detail::BoundedSum, 3> parts;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const LowerTiles::Tile tile = tiles[task];
    for (Index column = 0; column < p.columns(); ++column) {
      team::for_each(member, width, [&](int lane) {
        const Index at = (lane < side ? tile.column : tile.row) * side + lane % side;
        const double x = at < p.order() ? p.x(tile.matrix, at, column) : 0;
        const Strided<double, 2> staged{scratch.a[0], {side, side}, {side + 1, 1}};
        if (column == 0) tile.copy<width>(p.a, staged, OtherTriangle::zero, lane);
        scratch.x[lane] = x;
      });
      // Both products take the diagonal.
      if (column == 0 && tile.row == tile.column)
        team::for_each(member, side, [&](int i) { scratch.a[i][i] /= 2; });
      team::for_each(member, width, [&](int lane) {
        const bool across = lane < side;
        const Index at = (across ? tile.row : tile.column) * side + lane % side;
        if (at >= p.order()) return;
        parts(tile.matrix * p.columns() + column, across ? tile.column : tile.row + 1, at) =
            across ? dot([&](int k) { return scratch.a[lane][k]; }, scratch.x)
                   : dot([&](int k) { return scratch.a[k][lane - side]; }, scratch.x + side);
      });
    }
  }

  // In eight short sums, so that like terms lose little.
  template <class Line>
  KOKKOS_INLINE_FUNCTION static detail::BoundedSum dot(const Line& a, const double* x) {
    constexpr int ways = 8;
    double values[ways] = {};
    double bounds[ways] = {};
    for (int k = 0; k < side; k += ways) {
      KILN_UNROLL
      for (int i = 0; i < ways; ++i) {
        values[i] += a(k + i) * x[k + i];
        bounds[i] += std::fabs(a(k + i)) * std::fabs(x[k + i]);
      }
    }
    const auto total = [](const double* s) {
      return ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]));
    };
    return {total(values), total(bounds)};
  }
};

}  // namespace kiln::portable
