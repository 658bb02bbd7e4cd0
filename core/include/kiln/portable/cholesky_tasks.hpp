#pragma once

// The teams of the blocked factorisation. A matrix whose `info` is set sits out the later steps.

#include <kiln/base/cholesky_steps.hpp>
#include <kiln/portable/tiles.hpp>
#include <kiln/team/cholesky.hpp>

namespace kiln::portable {

using detail::CholeskyStep;

inline constexpr int cholesky_panel_width = 32;

// An element of a square of 2^shift on a side, numbered along the lines of `like`.
struct Place {
  int i, j;

  template <class T, int Rank>
  KOKKOS_INLINE_FUNCTION Place(const Strided<T, Rank>& like, int shift, int at) {
    const bool along_rows = like.stride[Rank - 1] <= like.stride[Rank - 2];
    const int fast = at & ((1 << shift) - 1);
    i = along_rows ? at >> shift : fast;
    j = along_rows ? fast : at >> shift;
  }
};

// Fills l with the triangle of a, a square to a team.
template <class T>
struct CopyTriangle {
  using Scratch = NoScratch;
  static constexpr int width = 256;
  static constexpr int shift = 6;
  static constexpr int side = 1 << shift;

  CholeskyProblem<T> p;
  Index squares;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    const Index matrix = task / (squares * squares);
    const Index row = task / squares % squares * side;
    const Index column = task % squares * side;
    const auto a = block(slice(p.a, matrix), row, column, side, side);
    const auto l = block(slice(p.l, matrix), row, column, side, side);
    const auto inside = [&](Place at) { return at.i < l.extent[0] && at.j < l.extent[1]; };
    const auto lower = [&](Place at) { return column + at.j <= row + at.i; };
    team::copy_each<width>(
        member, side * side,
        [&](int index) {
          const Place at(l, shift, index);
          return inside(at) && lower(at) ? a(at.i, at.j) : T{0};
        },
        [&](int index, T value) {
          const Place at(l, shift, index);
          if (inside(at) && (lower(at) || p.other == OtherTriangle::zero)) l(at.i, at.j) = value;
        });
  }
};

// Factors matrices of one panel in team scratch, as many to a team as give each thread a row.
template <class T>
struct FactorSmall {
  static constexpr int width = sizeof(T) == 4 ? 128 : 64;
  static constexpr int pitch = cholesky_panel_width + 1;
  struct Scratch {
    T row[width * pitch];
    T root[width];
  };

  CholeskyProblem<T> p;
  int first;  // The columns before these.
  int shift;  // Each matrix has 2^shift rows of the scratch.

  KOKKOS_INLINE_FUNCTION int group() const { return width >> shift; }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index start = task * group();
    const auto count = static_cast<int>(detail::smaller(group(), p.info.size() - start));
    const auto n = static_cast<int>(p.l.extent[1]);
    const Strided<T, 3> staged{scratch.row, {count, n, n}, {pitch << shift, pitch, 1}};
    const Strided<T, 2> roots{scratch.root, {count, n}, {1 << shift, 1}};
    const bool batch_fastest = p.l.stride[0] < detail::smaller(p.l.stride[1], p.l.stride[2]);
    // Calls `use(matrix, i, j)` if the element exists.
    const auto locate = [&](int index, const auto& use) {
      const int matrix = batch_fastest ? index & (group() - 1) : index >> 2 * shift;
      const Place at(p.l, shift,
                     batch_fastest ? (index << shift) / width : index & ((1 << 2 * shift) - 1));
      if (matrix < count && at.i < n && at.j < n) use(matrix, at.i, at.j);
    };
    const int elements = batch_fastest ? width << shift : count << 2 * shift;

    team::copy_each<width>(
        member, elements,
        [&](int index) {
          T value = 0;
          locate(index, [&](int matrix, int i, int j) {
            if (j <= i) value = p.a(start + matrix, i, j);
          });
          return value;
        },
        [&](int index, T value) {
          locate(index, [&](int matrix, int i, int j) { staged(matrix, i, j) = value; });
        });
    team::cholesky_each(member, staged, roots);
    team::for_each(member, elements, [&](int index) {
      locate(index, [&](int matrix, int i, int j) {
        if (j <= i || p.other == OtherTriangle::zero)
          p.l(start + matrix, i, j) = i == j ? roots(matrix, i) : staged(matrix, i, j);
      });
    });
    team::for_each(member, count, [&](int matrix) {
      int failed = 0;
      for (int j = n; j > 0; --j) failed = roots(matrix, j - 1) > 0 ? failed : first + j;
      int& info = p.info(start + matrix);
      if (first == 0 || (failed != 0 && info == 0)) info = failed;
    });
  }
};

// Solves a band of the panel's rows in team scratch.
template <class T>
struct SolvePanel {
  static constexpr int width = 128;
  static constexpr int shift = 5;
  static constexpr int side = cholesky_panel_width;
  static constexpr int band = 2 * side;
  static_assert(side == 1 << shift);
  struct Scratch {
    T row[side + band][side + 1];  // The diagonal block, then the band.
  };

  CholeskyStep<T> step;
  Strided<int, 1> info;
  Index bands;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index matrix = task / bands;
    if (info(matrix) != 0) return;
    const auto diagonal = slice(step.diagonal, matrix);
    const auto rows = block(slice(step.panel, matrix), task % bands * band, 0, band, side);
    // The scratch is a stack of squares.
    const auto locate = [&](int index) {
      Place at(rows, shift, index % (side * side));
      at.i += index / (side * side) * side;
      return at;
    };
    team::copy_each<width, 12>(
        member, (side + band) * side,
        [&](int index) {
          const Place at = locate(index);
          if (at.i < side) return at.j <= at.i ? diagonal(at.i, at.j) : T{0};
          return at.i - side < rows.extent[0] ? rows(at.i - side, at.j) : T{0};
        },
        [&](int index, T value) { scratch.row[locate(index).i][locate(index).j] = value; });
    const Strided<T, 2> staged{&scratch.row[0][0], {side + rows.extent[0], side}, {side + 1, 1}};
    team::solve_rows(member, block(staged, 0, 0, side, side), block(staged, side, 0, band, side));
    team::for_each(member, band * side, [&](int index) {
      const Place at = locate(index);
      if (at.i < rows.extent[0]) rows(at.i, at.j) = scratch.row[side + at.i][at.j];
    });
  }
};

template <class T, class Tile>
struct UpdateTile {
  using Scratch = Tile;
  using Bounds = TileBounds;
  static constexpr int width = Tile::patches;

  CholeskyStep<T> step;
  Strided<int, 1> info;
  Index down, across;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index matrix = task / (down * across);
    // Rows run fastest, so a contiguous share of the tasks is whole columns of tiles. Taking those
    // from both ends in turn gives every share as much of the triangle.
    const Index turn = task / down % across;
    const Index column = (turn % 2 == 0 ? turn / 2 : across - 1 - turn / 2) * Tile::columns;
    const Index row = task % down * Tile::rows;
    if (column >= row + Tile::rows || info(matrix) != 0) return;

    const auto source = slice(step.source, matrix);
    const auto c = block(slice(step.target, matrix), row, column, Tile::rows, Tile::columns);
    const auto lead = static_cast<int>(detail::smaller(row - column, Tile::columns));
    team::tile_product(
        member, block(source, row, 0, c.extent[0], source.extent[1]),
        block(source, column, 0, c.extent[1], source.extent[1]), c, scratch,
        [&](int i, int j) { return j <= i + lead ? c(i, j) : T{0}; },
        [&](int i, int j, T sum, T old) {
          if (j <= i + lead) c(i, j) = old - sum;
        });
  }
};

}  // namespace kiln::portable
