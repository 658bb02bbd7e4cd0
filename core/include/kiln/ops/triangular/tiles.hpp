#pragma once

// A solve of any order, with a team for each tile of right-hand sides. For each block i of 32 rows,
//
//   X(i) = A(i, i)⁻¹·(alpha·B(i) − Σₖ A(i, k)·X(k)),
//
// where the sum is a tile product, and the substitution has a thread for each right-hand side.

#include <kiln/ops/triangular/problem.hpp>
#include <kiln/team/cholesky.hpp>
#include <kiln/team/crossing.hpp>
#include <kiln/team/tile_choice.hpp>

namespace kiln::portable {

template <class T>
struct SolveTile {
  static constexpr int side = 32;
  static constexpr int columns = sizeof(T) == 4 ? 64 : 32;
  struct Scratch {
    team::TileScratch<T, columns, side> tile;
    T diagonal[side][side + 1];
    T unknowns[columns][side + 1];
    T inverse[side];
  };
  static constexpr int resident = resident_tiles;
  static constexpr int width = decltype(Scratch::tile)::patches;

  detail::LeftForm<T> p;
  Index parts;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Strided<const T, 2> a = p.matrix(task / parts);
    const auto n = static_cast<int>(a.extent[0]);
    // A right-hand side is a row of this.
    const auto x = segment(transposed(p.sides(task / parts)), task % parts * columns, columns);
    const Strided<T, 2> l{scratch.diagonal[0], {side, side}, {side + 1, 1}};
    const Strided<T, 2> staged{scratch.unknowns[0], {x.extent[0], side}, {side + 1, 1}};
    for (int done = 0; done < n; done += side) {
      const auto count = static_cast<int>(detail::smaller(side, n - done));
      const int first = p.upper ? n - done - count : done;
      const int known = p.upper ? n - done : 0;
      // In scratch, an upper triangle and its unknowns are reversed.
      const auto place = [&](int i) { return p.upper ? count - 1 - i : i; };
      const auto diagonal = block(a, first, first, count, count);
      const auto b = block(x, 0, first, columns, count);
      const auto entry = [&](int at, const auto& use) {
        return detail::lies_by_rows(a) ? use(at / side, at % side) : use(at % side, at / side);
      };
      team::copy_each<width, side * side / width>(
          member, side * side,
          [&](int at) {
            return entry(at, [&](int i, int j) {
              if (i < count && (j < i || (j == i && !p.unit))) return diagonal(place(i), place(j));
              return i == j ? T{1} : T{0};
            });
          },
          [&](int at, T value) { entry(at, [&](int i, int j) { l(i, j) = value; }); });
      team::for_each(member, side,
                     [&](int i) { scratch.inverse[i] = detail::ieee::divide(T{1}, l(i, i)); });
      const Strided<const T, 2> earlier = block(x, 0, known, columns, done);
      team::tile_product(
          member, earlier, block(a, first, known, count, done), b, scratch.tile,
          [&](int j, int i) { return b(j, i); },
          [&](int j, int i, T sum, T given) {
            staged(j, place(i)) = detail::ieee::subtract(p.alpha * given, sum);
          });
      team::solve_rows<side>(member, l, scratch.inverse, staged);
      const auto solved = block(staged, 0, 0, columns, count);
      team::for_each(member, width, [&](int lane) {
        detail::Crossing::of_tile<columns, side, width>(detail::lies_by_rows(b), lane)
            .copy(p.upper ? transposed(detail::upside_down(transposed(solved))) : solved, b, side,
                  OtherTriangle::keep);
      });
    }
  }
};

}  // namespace kiln::portable
