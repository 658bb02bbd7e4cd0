#pragma once

// A tiny matrix has a thread for each right-hand side, and a small or mixed one a team for each
// few. A large one goes in strips: teams solve a strip, and then all of them subtract its products.

#include <kiln/team/substitute.hpp>
#include <kiln/team/tile_choice.hpp>

namespace kiln::portable {

inline constexpr int solve_columns = 16;

template <class T>
struct SolveTiny {
  using Scratch = NoScratch;
  static constexpr int width = 128;

  CholeskySolveProblem<T> p;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    team::for_each(member, width, [&](int lane) {
      const Index item = task * width + lane;
      const Index matrix = item / p.b.extent[2];
      if (matrix >= detail::batch_of(p)) return;
      const auto b = p.mixed.right_sides(p.b, matrix);
      detail::substitute_twice(detail::OneThread{}, p.mixed.matrix(p.l, matrix),
                               block(b, 0, item % p.b.extent[2], b.extent[0], 1));
    });
  }
};

template <class T>
struct SolveStrip {
  using Scratch = NoScratch;
  static constexpr int width = 128;

  CholeskySolveProblem<T> p;
  Index parts;
  bool forward, backward;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    const detail::Teammates<Member, true> team{member};
    const auto l = p.mixed.matrix(p.l, task / parts);
    const auto b = block(p.mixed.right_sides(p.b, task / parts), 0, task % parts * solve_columns,
                         l.extent[0], solve_columns);
    if (forward) detail::substitute(team, l, b);
    if (backward) detail::substitute_back(team, l, b);
  }
};

// y −= a·x.
template <class T>
struct SubtractSolved {
  using Scratch = team::TileScratch<T, 64, solve_columns>;
  using Bounds = TileBounds;
  static constexpr int width = Scratch::patches;

  Strided<const T, 3> a, x;
  Strided<T, 3> y;
  Index down, parts;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index matrix = task / (down * parts);
    const Index row = task / parts % down * Scratch::rows;
    const Index column = task % parts * solve_columns;
    const auto c = block(slice(y, matrix), row, column, Scratch::rows, solve_columns);
    team::tile_product(
        member, segment(slice(a, matrix), row, Scratch::rows),
        segment(transposed(slice(x, matrix)), column, solve_columns), c, scratch,
        [&](int i, int j) { return c(i, j); },
        [&](int i, int j, T sum, T old) { c(i, j) = detail::ieee::subtract(old, sum); });
  }
};

template <>
struct Teams<ops::Solve> : NeedsNoWorkspace {
  template <class Exec, class T>
  static void run(const Exec& exec, const CholeskySolveProblem<T>& problem,
                  const Options& options) {
    const CholeskySolveProblem<T> p = detail::lower_form(problem);
    if (p.b.size() == 0) return;
    const Index batch = detail::batch_of(p);
    const Index n = detail::largest_of(p);
    const Index columns = p.b.extent[2];
    const bool forward = p.sweeps != Sweeps::backward;
    const bool backward = p.sweeps != Sweeps::forward;
    if (n <= 16 && forward && backward) {
      return for_each_task("kiln::cholesky_solve::columns", exec, options,
                           detail::ceil_div(batch * columns, SolveTiny<T>::width), SolveTiny<T>{p});
    }
    const Index parts = detail::ceil_div(columns, solve_columns);
    if (n <= strip || p.mixed) {
      return for_each_task("kiln::cholesky_solve::strip", exec, options, batch * parts,
                           SolveStrip<T>{p, parts, forward, backward});
    }
    for (Index first = 0; forward && first < n; first += strip) step(exec, options, p, first, true);
    for (Index first = (n - 1) / strip * strip; backward && first >= 0; first -= strip)
      step(exec, options, p, first, false);
  }

 private:
  static constexpr Index strip = 128;

  template <class Exec, class T>
  static void step(const Exec& exec, const Options& options, const CholeskySolveProblem<T>& p,
                   Index first, bool forward) {
    const auto [batch, n, columns] = p.b.extent;
    const Index parts = detail::ceil_div(columns, solve_columns);
    const auto x = block(p.b, first, 0, strip, columns);
    for_each_task(
        "kiln::cholesky_solve::strip", exec, options, batch * parts,
        SolveStrip<T>{{block(p.l, first, first, strip, strip), x}, parts, forward, !forward});
    const Index row = forward ? first + strip : 0;
    const Index rows = forward ? n - row : first;
    if (rows <= 0) return;
    const Index down = detail::ceil_div(rows, SubtractSolved<T>::Scratch::rows);
    for_each_task("kiln::cholesky_solve::update", exec, options, batch * down * parts,
                  SubtractSolved<T>{block(forward ? p.l : transposed(p.l), row, first, rows, strip),
                                    x, block(p.b, row, 0, rows, columns), down, parts});
  }
};

}  // namespace kiln::portable
