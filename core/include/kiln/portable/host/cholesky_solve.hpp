#pragma once

// A task solves for some of one matrix's right-hand sides, so one column of one matrix has one
// thread.

#include <kiln/portable/host/crew.hpp>

namespace kiln::portable::on_host {

template <class Exec, class T>
void cholesky_solve(const Exec& exec, const host::Loops& all_loops,
                    const CholeskySolveProblem<T>& p, const Options& options) {
  constexpr Index width = host::panel_bytes / sizeof(T);
  static_assert(width <= host::substitution_block);
  const auto& loops = all_loops.get<host::CholeskyLoops<T>>();
  const Index parts = detail::ceil_div(p.b.extent[2], width);
  const Index tasks = detail::batch_of(p) * parts;
  const Index room = p.b.extent[2] < host::wide_columns ? 0 : host::substitution_room<T>();
  const Index budget = (p.l.size() + p.b.size()) * Index{sizeof(T)};
  const Launcher<Exec> launcher(exec, Crew::within(detail::threads_of(exec), tasks, room, budget),
                                options.workspace);
  launcher.for_each_in_turn(
      "kiln::cholesky_solve::columns", tasks, [=, &loops](Index task, void* own) {
        const auto b = p.mixed.right_sides(p.b, task / parts);
        loops.substitute(p.mixed.matrix(p.l, task / parts),
                         block(b, 0, task % parts * width, b.extent[0], width), p.sweeps, own);
      });
}

}  // namespace kiln::portable::on_host
