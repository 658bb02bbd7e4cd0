#pragma once

// A mixed batch has a team for each matrix, which takes all the tasks of its steps in turn.

#include <kiln/portable/cholesky_tasks.hpp>

namespace kiln::portable {

template <class T>
struct FactorWhole {
  using Tile = team::TileScratch<T, tile_columns, tile_columns>;
  union Scratch {
    typename FactorSmall<T>::Scratch small;
    typename SolvePanel<T>::Scratch panel;
    Tile tile;
  };
  static constexpr int width = Tile::patches;

  CholeskyProblem<T> all;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index at, Scratch& scratch) const {
    using detail::ceil_div;
    if (detail::skips(all, at)) return;
    const CholeskyProblem<T> p = detail::one_of(all, at);
    const Index n = p.l.extent[1];
    const CopyTriangle<T> copy{p, ceil_div(n, CopyTriangle<T>::side)};
    NoScratch none;
    for (Index task = 0; task < copy.squares * copy.squares; ++task) copy(member, task, none);
    for (int first = 0; first == 0 || first < n; first += cholesky_panel_width) {
      const CholeskyStep<T> step = detail::cholesky_step(p.l, first, cholesky_panel_width);
      FactorSmall<T>(detail::diagonal_of(p, step), first)(member, 0, scratch.small);
      const Index rows = step.panel.extent[1];
      const SolvePanel<T> solve{step, Standing<T>(p), ceil_div(rows, SolvePanel<T>::band)};
      for (Index task = 0; task < solve.bands; ++task) solve(member, task, scratch.panel);
      const UpdateTile<T, Tile> update{step, solve.standing, ceil_div(rows, Tile::rows),
                                       ceil_div(step.target.extent[2], Tile::columns)};
      for (Index task = 0; task < update.down * update.across; ++task)
        update(member, task, scratch.tile);
      member.team_barrier();  // Every thread has read `info`.
    }
  }
};

}  // namespace kiln::portable
