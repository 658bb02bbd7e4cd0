#pragma once

// The teams of the factorisation. A matrix that has failed carries NaNs through its later steps,
// and one that is skipped sits out all.

#include <kiln/team/cholesky_group.hpp>
#include <kiln/team/crossing.hpp>
#include <kiln/team/tile_choice.hpp>

namespace kiln::portable {

using detail::Crossing;
using detail::lies_by_rows;

// Panels are narrow, to keep the serial part short. They go in pairs, of which the second takes the
// products of the first for itself.
inline constexpr int cholesky_panel_width = 32;
inline constexpr int cholesky_pair_width = 2 * cholesky_panel_width;

// Notes the first bad pivot of a factored diagonal block, which has `before` columns before it.
template <class T>
KOKKOS_INLINE_FUNCTION void note_failure(const Strided<T, 2>& l, int before, int& info) {
  // A failure spreads to every later pivot, so the last one tells whether there was any.
  int failed = 0;
  for (auto j = static_cast<int>(l.extent[0]); j > 0 && !detail::ieee::is_positive(l(j - 1, j - 1));
       --j)
    failed = before + j;
  if (before == 0 || (failed != 0 && info == 0)) info = failed;
}

// The entries from which the products of the columns before `start` have been subtracted.
template <class T>
KOKKOS_INLINE_FUNCTION Strided<const T, 2> unfactored(const CholeskyProblem<T>& p, Index at,
                                                      int start) {
  return start == 0 ? p.mixed.matrix(p.a, at) : Strided<const T, 2>(p.mixed.matrix(p.l, at));
}

// Factors matrices of one panel in team scratch, as many to a team as give each thread a row.
template <class T>
struct FactorSmall {
  using Scratch = team::GroupScratch<T>;
  static constexpr int width = Scratch::rows;
  static_assert(Scratch::largest == cholesky_panel_width);

  CholeskyProblem<T> p;
  int shift = 0;  // A matrix has 2^shift threads.

  explicit FactorSmall(const CholeskyProblem<T>& problem) : p(problem) {
    while (1 << shift < detail::largest_of(p)) ++shift;
  }

  KOKKOS_INLINE_FUNCTION int group() const { return width >> shift; }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index start = task * group();
    const auto count = static_cast<int>(detail::smaller(group(), detail::batch_of(p) - start));
    const auto order = [&](int matrix) {
      return p.mixed ? p.mixed.members[start + matrix].order : static_cast<int>(p.l.extent[1]);
    };
    const auto staged = [&](int matrix) { return scratch.matrix(matrix, shift, order(matrix)); };
    // Calls `use(crossing, a matrix of all, its place in scratch)`.
    const auto for_each_crossing = [&](const auto& all, const auto& use) {
      const bool batch_fastest = detail::is_batch_fastest(all);
      team::for_each(member, width, [&](int lane) {
        const int matrix = batch_fastest ? lane & (group() - 1) : lane >> shift;
        const int place = batch_fastest ? (lane << shift) / width : lane & ((1 << shift) - 1);
        if (matrix >= count || detail::skips(p, start + matrix)) return;
        const auto stored = p.mixed.matrix(all, start + matrix);
        use(Crossing{lies_by_rows(stored), place, 0, order(matrix)}, stored, staged(matrix));
      });
    };

    for_each_crossing(p.a, [](const Crossing& crossing, const auto& a, const Strided<T, 2>& to) {
      crossing.copy(a, to, 0, OtherTriangle::keep);
    });
    if (p.shift.data != nullptr) {
      team::for_each(member, count << shift, [&](int at) {
        const int i = at & ((1 << shift) - 1);
        if (i < order(at >> shift))
          scratch.row(at)[i] += detail::shift_at(p, start + (at >> shift));
      });
    }
    // The first is the largest. What lies past the end of another does not reach its factor.
    team::cholesky_group(member, scratch, count, shift, order(0));
    for_each_crossing(p.l, [&](const Crossing& crossing, const auto& l, const Strided<T, 2>& from) {
      crossing.copy(from, l, 0, p.other);
    });
    team::for_each(member, count, [&](int matrix) {
      if (!detail::skips(p, start + matrix))
        note_failure(staged(matrix), 0, p.info(p.mixed.index(start + matrix)));
    });
  }
};

// One panel J of every matrix. A team takes the diagonal block D and some rows R below it:
//
//   [D; R] −= L([D; R], J − 1)·L(D, J − 1)ᵀ for the second of a pair,
//   L(D, J) = chol(D),   L(R, J) = R·L(D, J)⁻ᵀ.
//
// So each team factors D for itself, and none waits. As they all read D, only a team that is alone
// may overwrite it. The other diagonal blocks are factored again and stored by a last launch.
template <class T>
struct FactorPanel {
  static constexpr int side = cholesky_panel_width;
  static constexpr int width = team::GroupScratch<T>::rows;
  static constexpr int pitch = team::GroupScratch<T>::pitch;
  static constexpr int own_rows = width - side;
  static constexpr int resident = sizeof(T) == 4 ? 5 : 8;
  static constexpr int diagonals = -1;
  struct Scratch {
    team::GroupScratch<T> panel;
    T beside[side * pitch + 16 / sizeof(T)];  // L(D, J − 1).
  };

  CholeskyProblem<T> p;  // Its matrices may have more rows than columns.
  int before;            // The columns of a larger matrix that come before them.
  int first;             // The panel's first column, or `diagonals`.
  int parts;             // The teams of a matrix.

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index at = task / parts;
    const auto part = static_cast<int>(task % parts);
    if (detail::skips(p, at)) return;
    const Strided<T, 2> l = p.mixed.matrix(p.l, at);
    const bool again = first == diagonals;
    const int column = again ? part * side : first;
    const int left = static_cast<int>(l.extent[0]) - column;
    const int gap = again ? 0 : part * own_rows;  // Rows between D and R.
    if (again ? left <= width : part > 0 && side + gap >= left) return;
    const int n = left < side ? left : side;
    const int rows = again ? n : left - gap < width ? left - gap : width;

    // A square of the panel has 32 lanes. Calls `body(lane, its first row, the square in scratch)`.
    const auto for_each_square = [&](const auto& body) {
      team::for_each(member, width, [&](int lane) {
        const int top = lane / side * side;
        if (top >= rows) return;
        body(lane, top == 0 ? column : column + gap + top,
             Strided<T, 2>{scratch.panel.row(top), {side, side}, {pitch, 1}});
      });
    };
    const auto crossing = [](const auto& like, int lane) {
      return Crossing{lies_by_rows(like), lane % side, 0, side};
    };
    const auto lead = [](int lane) { return lane < side ? 0 : side; };

    const bool is_second = column % cholesky_pair_width != 0;
    if (is_second) {
      T* const beside = detail::pack_aligned(scratch.beside);
      for_each_square([&](int lane, int row, const Strided<T, 2>& square) {
        const Strided<T, 2> to{lane < side ? beside : square.data, {side, side}, {pitch, 1}};
        crossing(l, lane).template copy<side>(block(l, row, column - side, side, side), to, side,
                                              OtherTriangle::zero);
      });
      team::for_each(member, rows, [&](int i) {
        multiply(i < side ? beside + i * pitch : scratch.panel.row(i), beside,
                 scratch.panel.row(i));
      });
    }
    const Strided<const T, 2> a = unfactored(p, at, is_second ? column - side : column);
    for_each_square([&](int lane, int row, const Strided<T, 2>& square) {
      crossing(a, lane).template copy<side>(
          block(a, row, column, side, n), square, lead(lane), OtherTriangle::zero,
          [&](T& sum, T entry) { sum = detail::ieee::subtract(entry, is_second ? sum : T{0}); });
    });
    if (p.shift.data != nullptr)
      team::for_each(member, n, [&](int i) { scratch.panel.row(i)[i] += detail::shift_at(p, at); });

    team::cholesky_group(member, scratch.panel, 1, width == 64 ? 6 : 7, n, rows - n);

    for_each_square([&](int lane, int row, const Strided<T, 2>& square) {
      if (lane >= side || again || left <= width)
        crossing(l, lane).template copy<side>(square, block(l, row, column, side, n), lead(lane),
                                              p.other);
      if (lane >= side && p.other == OtherTriangle::zero)
        crossing(l, lane).zero(block(l, column, row, side, side));
      if (lane == 0 && part == 0 && !again)
        note_failure(scratch.panel.matrix(0, 0, n), before + column, p.info(p.mixed.index(at)));
    });
  }

 private:
  // The products of a row with each row of `square`, in runs of 16 from the last columns on.
  // `products` may be the row.
  KOKKOS_INLINE_FUNCTION static void multiply(const T* row, const T* square, T* products) {
    using Four = detail::Pack<T, 4>;
    Four own[side / 4];
    KILN_UNROLL
    for (int k = 0; k < side / 4; ++k) own[k] = Four::load(row + 4 * k);
    for (int j = 0; j < side; j += 4) {
      T runs[2][4] = {};
      KILN_UNROLL
      for (int k = side / 4 - 1; k >= 0; --k) {
        KILN_UNROLL
        for (int c = 0; c < 4; ++c) {
          const Four other = Four::load(square + (j + c) * pitch + 4 * k);
          KILN_UNROLL
          for (int e = 3; e >= 0; --e) runs[k / 4][c] += own[k][e] * other[e];
        }
      }
      Four::of([&](int c) {
        return detail::ieee::add(runs[1][c], runs[0][c]);
      }).store(products + j);
    }
  }
};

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
