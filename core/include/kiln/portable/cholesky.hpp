#pragma once

// Blocked and right-looking. Each step is three launches over the whole batch, so one large matrix
// and many small ones both fill the machine. A matrix whose `info` is set sits out the later steps.

#include <kiln/base/cholesky_steps.hpp>
#include <kiln/base/overlap.hpp>
#include <kiln/portable/launch.hpp>
#include <kiln/team/cholesky.hpp>
#include <kiln/team/tile_product.hpp>

namespace kiln::portable {

using detail::CholeskyStep;

inline constexpr int cholesky_panel_width = 32;

// Fills l with the triangle of a, a band of rows to a team.
template <class T>
struct CopyTriangle {
  using Scratch = NoScratch;
  static constexpr int width = 128;
  static constexpr int band = 32;

  CholeskyProblem<T> p;
  Index bands;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    const auto a = slice(p.a, task / bands);
    const auto l = slice(p.l, task / bands);
    const Index n = l.extent[0];
    const Index row = task % bands * band;
    for (Index column = 0; column < n; column += band) {
      team::for_each_in_tile<band, band>(member, l, [&](int down, int across) {
        const Index i = row + down;
        const Index j = column + across;
        if (i >= n || j >= n) return;
        if (j <= i) {
          l(i, j) = a(i, j);
        } else if (p.other == OtherTriangle::zero) {
          l(i, j) = 0;
        }
      });
    }
  }
};

template <class T>
struct FactorDiagonal {
  using Scratch = NoScratch;
  static constexpr int width = cholesky_panel_width;

  Strided<T, 3> diagonal;
  Strided<int, 1> info;
  int first;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index matrix,
                                         Scratch& /*none*/) const {
    if (first > 0 && info(matrix) != 0) return;
    const int failed = team::cholesky(member, slice(diagonal, matrix));
    if (member.team_rank() == 0) info(matrix) = failed == 0 ? 0 : first + failed;
  }
};

template <class T>
struct SolvePanel {
  using Scratch = NoScratch;
  static constexpr int width = 64;

  CholeskyStep<T> step;
  Strided<int, 1> info;
  Index bands;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    const Index matrix = task / bands;
    if (info(matrix) != 0) return;
    team::solve_rows(
        member, slice(step.diagonal, matrix),
        block(slice(step.panel, matrix), task % bands * width, 0, width, cholesky_panel_width));
  }
};

template <class T>
struct UpdateTile {
  using Scratch = team::TileScratch<T>;
  static constexpr int width = Scratch::patches;

  CholeskyStep<T> step;
  Strided<int, 1> info;
  Index tile_rows, tile_columns;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index matrix = task / (tile_rows * tile_columns);
    // Rows run fastest, so a contiguous share of the tasks is whole columns of tiles. Taking those
    // from both ends in turn gives every share as much of the triangle.
    const Index turn = task / tile_rows % tile_columns;
    const Index column = (turn % 2 == 0 ? turn / 2 : tile_columns - 1 - turn / 2) * Scratch::size;
    const Index row = task % tile_rows * Scratch::size;
    if (column > row || info(matrix) != 0) return;

    const auto source = slice(step.source, matrix);
    const auto c = block(slice(step.target, matrix), row, column, Scratch::size, Scratch::size);
    team::tile_product(member, block(source, row, 0, c.extent[0], source.extent[1]),
                       block(source, column, 0, c.extent[1], source.extent[1]), c, scratch,
                       [&](int i, int j, T sum) {
                         if (column + j <= row + i) c(i, j) -= sum;
                       });
  }
};

struct Cholesky {
  static constexpr const char* name = "kiln::portable::cholesky";

  template <class Exec, class T>
  static void run(const Exec& exec, const CholeskyProblem<T>& problem, const Options& options) {
    using detail::ceil_div;
    const CholeskyProblem<T> p = detail::lower_form(problem);
    const Index batch = p.l.extent[0];
    const Index n = p.l.extent[1];
    if (batch == 0) return;
    if (n == 0) return run_step(exec, options, CholeskyStep<T>{}, p.info, 0);

    if (p.other == OtherTriangle::zero || !detail::coincide(p.a, p.l)) {
      const Index bands = ceil_div(n, CopyTriangle<T>::band);
      for_each_task("kiln::cholesky::copy", exec, options, batch * bands,
                    CopyTriangle<T>{p, bands});
    }
    for (int first = 0; first < n; first += cholesky_panel_width) {
      run_step(exec, options, detail::cholesky_step(p.l, first, cholesky_panel_width), p.info,
               first);
    }
  }

 private:
  template <class Exec, class T>
  static void run_step(const Exec& exec, const Options& options, const CholeskyStep<T>& step,
                       const Strided<int, 1>& info, int first) {
    using detail::ceil_div;
    const Index batch = info.size();
    for_each_task("kiln::cholesky::factor", exec, options, batch,
                  FactorDiagonal<T>{step.diagonal, info, first});
    const Index bands = ceil_div(step.panel.extent[1], SolvePanel<T>::width);
    for_each_task("kiln::cholesky::solve", exec, options, batch * bands,
                  SolvePanel<T>{step, info, bands});
    const Index rows = ceil_div(step.target.extent[1], UpdateTile<T>::Scratch::size);
    const Index columns = ceil_div(step.target.extent[2], UpdateTile<T>::Scratch::size);
    for_each_task("kiln::cholesky::update", exec, options, batch * rows * columns,
                  UpdateTile<T>{step, info, rows, columns});
  }
};

}  // namespace kiln::portable
