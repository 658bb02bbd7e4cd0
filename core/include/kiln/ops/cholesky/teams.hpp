#pragma once

// Blocked and right-looking. Each step is three launches over the whole batch, so one large matrix
// and many small ones both fill the machine. Matrices of a single panel take one launch in all.

#include <kiln/base/overlap.hpp>
#include <kiln/ops/cholesky/tasks.hpp>

namespace kiln::portable {

// A mixed batch has a team for each matrix, which takes all the tasks of its steps in turn.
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
      const SolvePanel<T> solve{step, Standing<T>(p), ceil_div(rows, SolvePanel<T>::strip)};
      for (Index task = 0; task < solve.strips; ++task) solve(member, task, scratch.panel);
      const UpdateTile<T, Tile> update{step, solve.standing, ceil_div(rows, Tile::rows),
                                       ceil_div(step.target.extent[2], Tile::columns)};
      for (Index task = 0; task < update.down * update.across; ++task)
        update(member, task, scratch.tile);
      member.team_barrier();  // Every thread has read `info`.
    }
  }
};

template <>
struct Teams<ops::Cholesky> : NeedsNoWorkspace {
  template <class Exec, class T>
  static void run(const Exec& exec, const CholeskyProblem<T>& problem, const Options& options) {
    const CholeskyProblem<T> p = detail::lower_form(problem);
    const Index batch = detail::batch_of(p);
    const Index n = detail::largest_of(p);
    if (batch == 0) return;
    if (p.mixed)
      return for_each_task("kiln::cholesky::matrices", exec, options, batch, FactorWhole<T>{p});
    if (n <= cholesky_panel_width) return factor(exec, options, p, 0);

    if (p.other == OtherTriangle::zero || !detail::coincide(p.a, p.l)) {
      const Index squares = detail::ceil_div(n, CopyTriangle<T>::side);
      for_each_task("kiln::cholesky::copy", exec, options, batch * squares * squares,
                    CopyTriangle<T>{p, squares});
    }
    for (int first = 0; first < n; first += cholesky_panel_width) {
      const CholeskyStep<T> step = detail::cholesky_step(p.l, first, cholesky_panel_width);
      factor(exec, options, detail::diagonal_of(p, step), first);
      if (step.panel.size() > 0) solve_and_update(exec, options, step, Standing<T>(p));
    }
  }

 private:
  template <class Exec, class T>
  static void factor(const Exec& exec, const Options& options, const CholeskyProblem<T>& p,
                     int first) {
    const FactorSmall<T> task(p, first);
    for_each_task("kiln::cholesky::factor", exec, options,
                  detail::ceil_div(p.info.size(), task.group()), task);
  }

  template <class Exec, class T>
  static void solve_and_update(const Exec& exec, const Options& options,
                               const CholeskyStep<T>& step, const Standing<T>& standing) {
    using detail::ceil_div;
    const Index batch = standing.info.size();
    const Index rows = step.panel.extent[1];
    const Index strips = ceil_div(rows, SolvePanel<T>::strip);
    for_each_task("kiln::cholesky::solve", exec, options, batch * strips,
                  SolvePanel<T>{step, standing, strips});
    const Index across = ceil_div(step.target.extent[2], tile_columns);
    with_best_tile<T>(exec, rows, batch * across, [&](auto kind) {
      using Tile = typename decltype(kind)::Scratch;
      const Index down = ceil_div(rows, Tile::rows);
      for_each_task("kiln::cholesky::update", exec, options, batch * down * across,
                    UpdateTile<T, Tile>{step, standing, down, across});
    });
  }
};

}  // namespace kiln::portable
