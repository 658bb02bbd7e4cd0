#pragma once

// The teams of the blocked factorisation. A matrix whose `info` is set sits out the later steps,
// and one that is skipped sits out all.

#include <kiln/ops/cholesky/steps.hpp>
#include <kiln/team/cholesky.hpp>
#include <kiln/team/cholesky_group.hpp>
#include <kiln/team/tile_choice.hpp>

namespace kiln::portable {

using detail::CholeskyStep;
using detail::lies_by_rows;

inline constexpr int cholesky_panel_width = 32;

// A lane's part in copying the elements with j ≤ i + lead. It keeps to one place along the lines in
// memory, so that neighbouring lanes touch neighbouring elements, and crosses `count` of them from
// `first` on.
struct Crossing {
  bool by_rows;
  int place, first, count;

  template <class From, class T>
  KOKKOS_INLINE_FUNCTION void copy(const Strided<From, 2>& from, const Strided<T, 2>& to,
                                   Index lead, OtherTriangle other) const {
    const auto in = by_rows ? from : transposed(from);
    const auto out = by_rows ? to : transposed(to);
    if (place >= out.extent[1]) return;
    const auto end = static_cast<int>(detail::smaller(first + count, out.extent[0]));
    const Index edge = by_rows ? place - lead : place + lead + 1;
    const auto turn = static_cast<int>(edge < 0 ? 0 : detail::smaller(edge, end));
    const auto is_lower = [&](int line) { return (line >= turn) == by_rows; };
    constexpr int depth = 8;  // Loads in flight.
    for (int line = first; line < end; line += depth) {
      T values[depth] = {};
      const T* const source = &in(line, place);
      T* const target = &out(line, place);
      KILN_UNROLL
      for (int i = 0; i < depth; ++i) {
        if (line + i < end && is_lower(line + i)) values[i] = source[i * in.stride[0]];
      }
      KILN_UNROLL
      for (int i = 0; i < depth; ++i) {
        if (line + i < end && (is_lower(line + i) || other == OtherTriangle::zero))
          target[i * out.stride[0]] = values[i];
      }
    }
  }
};

// Fills l with the triangle of a, a square to a team.
template <class T>
struct CopyTriangle {
  using Scratch = NoScratch;
  static constexpr int side = 64;
  static constexpr int width = 2 * side;

  CholeskyProblem<T> p;
  Index squares;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    const Index matrix = task / (squares * squares);
    if (detail::skips(p, matrix)) return;
    const Index row = task / squares % squares * side;
    const Index column = task % squares * side;
    team::for_each(member, width, [&](int lane) {
      Crossing{lies_by_rows(p.l), lane % side, lane / side * (side / 2), side / 2}.copy(
          block(slice(p.a, matrix), row, column, side, side),
          block(slice(p.l, matrix), row, column, side, side), row - column, p.other);
    });
  }
};

// Factors matrices of one panel in team scratch, as many to a team as give each thread a row.
template <class T>
struct FactorSmall {
  using Scratch = team::GroupScratch<T>;
  static constexpr int width = Scratch::rows;
  static_assert(Scratch::largest == cholesky_panel_width);

  CholeskyProblem<T> p;
  int first;      // The columns before these.
  int shift = 0;  // A matrix has 2^shift threads.

  KOKKOS_INLINE_FUNCTION FactorSmall(const CholeskyProblem<T>& problem, int columns_before)
      : p(problem), first(columns_before) {
    while (1 << shift < p.l.extent[1]) ++shift;
  }

  KOKKOS_INLINE_FUNCTION int group() const { return width >> shift; }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index start = task * group();
    const auto count = static_cast<int>(detail::smaller(group(), p.info.size() - start));
    const auto n = static_cast<int>(p.l.extent[1]);
    // Calls `use(matrix, crossing)`. A matrix on its own has all the lanes.
    const auto for_each_crossing = [&](const Strided<const T, 3>& like, const auto& use) {
      const bool batch_fastest =
          count > 1 && like.stride[0] < detail::smaller(like.stride[1], like.stride[2]);
      const int lines = count == 1 ? (n + group() - 1) / group() : n;
      team::for_each(member, width, [&](int lane) {
        const int part = batch_fastest ? lane & (group() - 1) : lane >> shift;
        const int place = batch_fastest ? (lane << shift) / width : lane & ((1 << shift) - 1);
        if ((count == 1 || part < count) && !detail::skips(p, start + (count == 1 ? 0 : part)))
          use(count == 1 ? 0 : part,
              Crossing{lies_by_rows(like), place, count == 1 ? part * lines : 0, lines});
      });
    };

    for_each_crossing(p.a, [&](int matrix, const Crossing& crossing) {
      crossing.copy(slice(p.a, start + matrix), scratch.matrix(matrix, shift, n), 0,
                    OtherTriangle::keep);
    });
    if (p.shift.data != nullptr) {
      team::for_each(member, count * n, [&](int at) {
        const Strided<T, 2> a = scratch.matrix(at / n, shift, n);
        a(at % n, at % n) += p.shift(start + at / n);
      });
    }
    team::cholesky_group(member, scratch, count, shift, n);
    for_each_crossing(p.l, [&](int matrix, const Crossing& crossing) {
      crossing.copy(scratch.matrix(matrix, shift, n), slice(p.l, start + matrix), 0, p.other);
    });
    team::for_each(member, count, [&](int matrix) {
      if (detail::skips(p, start + matrix)) return;
      // A failure spreads to every later pivot, so the last one tells whether there was any.
      const Strided<T, 2> l = scratch.matrix(matrix, shift, n);
      int failed = 0;
      for (int j = n; j > 0 && !detail::ieee::is_positive(l(j - 1, j - 1)); --j) failed = first + j;
      int& info = p.info(start + matrix);
      if (first == 0 || (failed != 0 && info == 0)) info = failed;
    });
  }
};

// Which matrices take part in a step.
template <class T>
struct Standing {
  Strided<int, 1> info;
  Strided<const T, 1> wanted;  // If there are any, those with a 0 here do not.

  KOKKOS_INLINE_FUNCTION explicit Standing(const CholeskyProblem<T>& p)
      : info(p.info), wanted(p.unshifted == Unshifted::skip ? p.shift : Strided<const T, 1>{}) {}

  KOKKOS_INLINE_FUNCTION bool sits_out(Index matrix) const {
    return (wanted.data != nullptr && detail::ieee::is_zero(wanted(matrix))) || info(matrix) != 0;
  }
};

// Solves a strip of the panel's rows in team scratch.
template <class T>
struct SolvePanel {
  static constexpr int side = cholesky_panel_width;
  static constexpr int strip = 2 * side;
  static constexpr int width = 4 * side;
  struct Scratch {
    T diagonal[side][side + 1];
    T row[strip][side + 1];
    T inverse[side];
  };

  CholeskyStep<T> step;
  Standing<T> standing;
  Index strips;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index matrix = task / strips;
    if (standing.sits_out(matrix)) return;
    const auto diagonal = slice(step.diagonal, matrix);
    const auto rows = block(slice(step.panel, matrix), task % strips * strip, 0, strip, side);
    const Strided<T, 2> l{scratch.diagonal[0], {side, side}, {side + 1, 1}};
    const Strided<T, 2> staged{scratch.row[0], {rows.extent[0], side}, {side + 1, 1}};
    const bool by_rows = lies_by_rows(rows);
    const auto across_strip = [&](int lane) {
      constexpr int each = strip * side / width;
      const int places = by_rows ? side : strip;
      return Crossing{by_rows, lane & (places - 1), (by_rows ? lane / side : lane / strip) * each,
                      each};
    };
    team::for_each(member, width, [&](int lane) {
      constexpr int each = side * side / width;
      if (lane < side) scratch.inverse[lane] = detail::ieee::divide(T{1}, diagonal(lane, lane));
      Crossing{by_rows, lane % side, lane / side * each, each}.copy(diagonal, l, 0,
                                                                    OtherTriangle::keep);
      across_strip(lane).copy(rows, staged, side, OtherTriangle::keep);
    });
    team::solve_rows<side>(member, l, scratch.inverse, staged);
    team::for_each(member, width, [&](int lane) {
      across_strip(lane).copy(staged, rows, side, OtherTriangle::keep);
    });
  }
};

template <class T, class Tile>
struct UpdateTile {
  using Scratch = Tile;
  static constexpr int resident = resident_tiles;
  static constexpr int width = Tile::patches;

  CholeskyStep<T> step;
  Standing<T> standing;
  Index down, across;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index matrix = task / (down * across);
    // Rows run fastest, so a contiguous share of the tasks is whole columns of tiles. Taking those
    // from both ends in turn gives every share as much of the triangle.
    const Index turn = task / down % across;
    const Index column = (turn % 2 == 0 ? turn / 2 : across - 1 - turn / 2) * Tile::columns;
    const Index row = task % down * Tile::rows;
    if (column >= row + Tile::rows || standing.sits_out(matrix)) return;

    const auto source = slice(step.source, matrix);
    const auto c = block(slice(step.target, matrix), row, column, Tile::rows, Tile::columns);
    const auto lead = static_cast<int>(detail::smaller(row - column, Tile::columns));
    team::tile_product(
        member, block(source, row, 0, c.extent[0], source.extent[1]),
        block(source, column, 0, c.extent[1], source.extent[1]), c, scratch,
        [&](int i, int j) { return j <= i + lead ? c(i, j) : T{0}; },
        [&](int i, int j, T sum, T old) {
          if (j <= i + lead) c(i, j) = detail::ieee::subtract(old, sum);
        });
  }
};

}  // namespace kiln::portable
