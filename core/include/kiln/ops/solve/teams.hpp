#pragma once

// A tiny matrix has a thread for each right-hand side, and a small or mixed one a team for each
// few, which runs both sweeps. A large one is two calls of trsm's teams.

#include <kiln/ops/solve/problem.hpp>
#include <kiln/ops/triangular/teams.hpp>

namespace kiln::portable {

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

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    const detail::Teammates<Member, true> team{member};
    const auto l = p.mixed.matrix(p.l, task / parts);
    const auto b = block(p.mixed.right_sides(p.b, task / parts), 0, task % parts * strip_columns,
                         l.extent[0], strip_columns);
    detail::substitute_twice(team, l, b);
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
    if (p.sweeps != Sweeps::both || (n > strip_rows && !p.mixed)) {
      for (const Sweeps way : {Sweeps::forward, Sweeps::backward}) {
        if (detail::has_sweep(p, way))
          Teams<ops::Trsm>::run(exec, detail::trsm_of(p, way), options);
      }
    } else if (n <= tiny_order) {
      for_each_task("kiln::cholesky_solve::columns", exec, options,
                    detail::ceil_div(batch * columns, SolveTiny<T>::width), SolveTiny<T>{p});
    } else {
      const Index parts = detail::ceil_div(columns, strip_columns);
      for_each_task("kiln::cholesky_solve::strip", exec, options, batch * parts,
                    SolveStrip<T>{p, parts});
    }
  }
};

}  // namespace kiln::portable
