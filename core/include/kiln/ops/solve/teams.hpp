#pragma once

// With a tiny matrix, or a small one and few right-hand sides, one launch runs both sweeps.
// Otherwise they are two calls of trsm's teams.

#include <kiln/induced/teams.hpp>
#include <kiln/ops/solve/complex.hpp>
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

template <>
struct Teams<ops::Solve> : NeedsNoWorkspace {
  template <class Exec, class T>
  static void run(const Exec& exec, const CholeskySolveProblem<T>& problem,
                  const Options& options) {
    if (problem.b.size() == 0) return;
    detail::for_each_group(detail::lower_form(problem), tiny_order, [&](const auto& p) {
      const Index n = detail::largest_of(p);
      const Index columns = p.b.extent[2];
      if (p.sweeps == Sweeps::both && n <= tiny_order) {
        for_each_task("kiln::cholesky_solve::columns", exec, options,
                      detail::ceil_div(detail::batch_of(p) * columns, SolveTiny<T>::width),
                      SolveTiny<T>{p});
      } else if (p.sweeps == Sweeps::both && n <= strip_rows && columns <= few_columns) {
        Teams<ops::Trsm>::solve_vectors(exec, options,
                                        detail::form_of(detail::trsm_of(p, Sweeps::forward)), true);
      } else {
        for (const Sweeps way : {Sweeps::forward, Sweeps::backward}) {
          if (detail::has_sweep(p, way))
            Teams<ops::Trsm>::run(exec, detail::trsm_of(p, way), options);
        }
      }
    });
  }
};

}  // namespace kiln::portable
