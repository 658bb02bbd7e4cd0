#pragma once

// A matrix that has failed carries NaNs through its later panels, and one that is skipped sits out
// all.

#include <kiln/ops/cholesky/small.hpp>

namespace kiln::portable {

// The entries from which the products of the columns before `start` have been subtracted.
template <class T>
KOKKOS_INLINE_FUNCTION Strided<const T, 2> unfactored(const CholeskyProblem<T>& p, Index at,
                                                      int start) {
  return start == 0 ? p.mixed.matrix(p.a, at) : Strided<const T, 2>(p.mixed.matrix(p.l, at));
}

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

}  // namespace kiln::portable
