// A task solves for some of one matrix's right-hand sides, so one column of one matrix has one
// thread.

#include "cholesky/plan.hpp"

namespace kiln::host {
namespace {

template <class T>
constexpr Index width = panel_bytes / sizeof(T);
static_assert(width<float> <= substitution_block);

template <class T>
ThreadPlan threads_for(const CholeskySolveProblem<T>& p, int threads) {
  if (p.b.size() == 0) return {};
  const Index tasks = detail::batch_of(p) * detail::ceil_div(p.b.extent[2], width<T>);
  const Index work = p.b.extent[2] < wide_columns ? 0 : substitution_work_bytes<T>();
  return ThreadPlan::within(threads, tasks, work, (p.l.size() + p.b.size()) * Index{sizeof(T)});
}

template <class T>
void solve(const CholeskySolveProblem<T>& p, const ThreadPlan& thread_plan, const Queue& queue) {
  const auto& microkernels = cholesky_microkernels<T>(queue.device);
  const Index parts = detail::ceil_div(p.b.extent[2], width<T>);
  Launcher(queue, thread_plan)
      .for_each_chunked("kiln::cholesky_solve::columns", detail::batch_of(p) * parts,
                        [=, &microkernels](Index task, void* work) {
                          const auto b = p.mixed.right_sides(p.b, task / parts);
                          microkernels.substitute(
                              p.mixed.matrix(p.l, task / parts),
                              block(b, 0, task % parts * width<T>, b.extent[0], width<T>), p.sweeps,
                              work);
                        });
}

Plan plan(Any<ops::Solve> problem, const Device& device) {
  const ThreadPlan thread_plan =
      problem.visit([&](const auto& p) { return threads_for(p, device.threads); });
  return Plan::accept(thread_plan.borrowed_bytes(), thread_plan);
}

void launch(Any<ops::Solve> problem, const Plan& plan, const Queue& queue) {
  problem.visit([&](const auto& p) {
    if (p.b.size() > 0) solve(detail::lower_form(p), plan.parameters<ThreadPlan>(), queue);
  });
}

}  // namespace

template <>
Table<ops::Solve> table<ops::Solve>() {
  return one_row<ops::Solve, plan, launch>();
}

}  // namespace kiln::host
