// refined_solve, beside a factorisation and a solve in double.

#include <kiln/refined_solve.hpp>

#include "kokkos/machine.hpp"
#include "suite/factors.hpp"
#include "support/kokkos_views.hpp"

namespace kiln::perf {
namespace {

using support::Exec;
using support::view;

// Makes the last row all but a copy of the one before, for a condition number near 10¹³.
struct RepeatRow {
  Strided<double, 2> a;

  KOKKOS_INLINE_FUNCTION void operator()(int j) const {
    const Index last = a.extent[0] - 1;
    a(last, j) = a(j, last) = j < last ? a(last - 1, j) : a(last - 1, last - 1) + 1e-12;
  }
};

Workload refined_workload(const Machine& machine, Index n, bool stalls) {
  Workload w;
  const Factors<double> factors(w, machine, 1, n);
  if (stalls) {
    const Exec exec = support::Instance(machine.target().cuda_stream()).exec;
    Kokkos::parallel_for("perf", Kokkos::RangePolicy<Exec>(exec, 0, n),
                         RepeatRow{slice(factors.a, 0)});
  }
  const auto b = random_matrices<double>(w, machine, 1, n, 1);
  const auto x = overwritten_copy(w, machine, b);
  w.reset = [restore_x = w.reset, &target = machine.target(), factors] {
    restore_x();
    target.copy(factors.l.data, factors.a.data, factors.a.size() * sizeof(double),
                support::Direction::within);
  };
  w.sets = {
      CholeskyProblem<double>{factors.a, factors.l, slice(w.allocate<int>(machine, 1, 1), 0)}};
  w.then = CholeskySolveProblem<double>{factors.l, x};
  w.amount = static_cast<double>(n * n * n) / 3;
  w.judge = [&machine, factors, b, x, sample = Sample(1, n, 1)](Role /*any*/) {
    return judge_solution(machine, sample, factors.a, sampled_columns(machine, sample, x),
                          sampled_columns(machine, sample, b));
  };
  return w;
}

const Operation refined_operation("refined", 22, [](Lister& list) {
  for (const bool stalls : {false, true}) {
    for (const Index n : list.quick ? std::vector<Index>{256}
                         : list.gpu ? std::vector<Index>{8192, 32768}
                                    : std::vector<Index>{4096}) {
      list.shapes.push_back({"refined", "f64", joined({1, n, 1}) + (stalls ? "-stalls" : ""),
                             stalls ? "stalls" : "main",
                             [=](const Machine& on) { return refined_workload(on, n, stalls); }});
      list.shapes.back().is_one_problem = false;
    }
  }
});

}  // namespace

void add_refined_solves(Machine& machine, const Exec& exec) {
  const auto refined = [exec](const Workload& workload) -> Call {
    return [exec, &workload, workspace = std::make_shared<Workspace>()](const AnyProblem& any) {
      const auto& p = std::get<CholeskyProblem<double>>(any);
      const auto x = std::get<CholeskySolveProblem<double>>(*workload.then).b;
      const Strided<const double, 3> b =
          by_columns(static_cast<const double*>(workload.pristine), 1, x.extent[1], 1);
      refined_solve(exec, view(p.a), view(b), view(x), view(p.info), Options{workspace.get()});
    };
  };
  const auto direct = [&target = machine.target()](const Workload& workload) -> Call {
    return [&target, &workload, workspace = std::make_shared<Workspace>()](const AnyProblem& any) {
      target.run(any, workspace.get());
      target.run(*workload.then, workspace.get());
    };
  };
  machine.contenders.push_back({"refined", "kiln", Role::kiln, refined});
  machine.contenders.push_back({"refined", "kiln-direct", Role::direct, direct});
}

}  // namespace kiln::perf
