// trsm, trmm and the Cholesky solve. A task takes some of one matrix's right-hand sides, so one
// column of one matrix has one thread. The bits do not depend on the number of threads.

#include "runtime/launcher.hpp"
#include "triangular/microkernels.hpp"

namespace kiln::host {
namespace {

using detail::ceil_div;

struct Tasks {
  enum { in_lanes, narrow, wide } way;
  Index width;  // In columns.
  ThreadPlan thread_plan;
};

template <class T>
Tasks tasks_for(const LeftForm<T>& p, Index threads) {
  constexpr Index step = panel_bytes / sizeof(T);
  if (p.is_empty()) return {Tasks::narrow, 1, {}};
  const Index n = p.order();
  const Index budget = (p.a.size() + p.b.size()) * Index{sizeof(T)};
  // Few columns leave lanes empty, and short ones make a panel more moving than arithmetic.
  const bool is_small =
      p.columns() < wide_columns ? n <= 32 : n <= 8 && p.columns() <= 16 && p.b.stride[1] == 1;
  if (is_small && !p.mixed && p.batch() >= line_bytes / Index{sizeof(T)})
    return {Tasks::in_lanes, p.columns(),
            ThreadPlan::within(threads, ceil_div(p.batch(), 16), lanes_work_bytes(n, p.columns()),
                               budget)};
  if (p.columns() >= wide_columns) {
    const Index least = ceil_div(p.columns(), packed_rows);
    const Index parts =
        p.batch() >= 4 * threads ? least : round_up(least, threads / std::gcd(threads, p.batch()));
    const Index width = round_up(ceil_div(p.columns(), parts), step);
    return {Tasks::wide, width,
            ThreadPlan::within(threads, p.batch() * ceil_div(p.columns(), width),
                               wide_work_bytes<T>(n, width), budget + spare_bytes)};
  }
  return {Tasks::narrow, p.columns(), ThreadPlan::without_work(threads, p.batch())};
}

// b ← alpha·b. Returns whether there is more to do.
template <class T>
bool scale(T alpha, Strided<T, 2> b) {
  if (!detail::lies_by_rows(b)) b = transposed(b);
  for (Index i = 0; i < b.extent[0] && alpha != 1; ++i) {
    for (Index j = 0; j < b.extent[1]; ++j) b(i, j) = alpha == 0 ? 0 : alpha * b(i, j);
  }
  return alpha != 0;
}

template <class T>
void run(const LeftForm<T>& p, bool and_back, const Tasks& tasks, const Queue& queue,
         const char* label) {
  if (p.is_empty()) return;
  const auto& microkernels = triangular_microkernels<T>(queue.device.simd);
  const Launcher launcher(queue, tasks.thread_plan);
  if (tasks.way == Tasks::in_lanes) {
    return launcher.for_each_share(
        label, p.batch(), [=, &microkernels](Index first, Index count, void* work) {
          for (Index at = first; at < first + count && p.alpha != 1; ++at)
            scale(p.alpha, p.sides(at));
          if (p.alpha != 0) microkernels.apply_in_lanes(p, and_back, first, count, work);
        });
  }
  const Index parts = ceil_div(p.columns(), tasks.width);
  // A few columns are too little work to hide the prefetch of a larger square, half of it unused.
  const bool prefetches =
      parts == 1 && (tasks.way == Tasks::wide || p.order() * p.order() * sizeof(T) <= 96 << 10);
  launcher.for_each_chunked(label, p.batch() * parts, [=, &microkernels](Index task, void* work) {
    const Index matrix = parts == 1 ? task : task / parts;
    const auto b =
        block(p.sides(matrix), 0, (task - matrix * parts) * tasks.width, p.order(), tasks.width);
    if (b.size() > 0 && scale(p.alpha, b))
      microkernels.apply({p.matrix(matrix), p.upper, p.unit, p.solves()}, and_back, b,
                         tasks.way == Tasks::wide ? work : nullptr,
                         Operands::of(p.a, p.b, matrix + 1, prefetches ? 1 : 0));
  });
}

// A solve's first sweep, and whether the other follows.
template <class T>
std::pair<LeftForm<T>, bool> sweeps_of(const CholeskySolveProblem<T>& p) {
  const Sweeps first = p.sweeps == Sweeps::backward ? Sweeps::backward : Sweeps::forward;
  return {detail::form_of(detail::trsm_of(p, first)), p.sweeps == Sweeps::both};
}

template <TriangularKind Kind, class T>
std::pair<LeftForm<T>, bool> sweeps_of(const TriangularProblem<Kind, T>& p) {
  return {detail::form_of(p), false};
}

template <class Op>
Plan plan(Any<Op> problem, const Device& device) {
  const Tasks tasks =
      problem.visit([&](const auto& p) { return tasks_for(sweeps_of(p).first, device.threads); });
  return Plan::accept(tasks.thread_plan.borrowed_bytes(), tasks)
      .yielding_if(device.simd == Simd::plain);
}

template <class Op>
void launch(Any<Op> problem, const Plan& plan, const Queue& queue) {
  const char* const label = std::is_same_v<Op, ops::Solve>  ? "kiln::cholesky_solve::columns"
                            : std::is_same_v<Op, ops::Trsm> ? "kiln::trsm::columns"
                                                            : "kiln::trmm::columns";
  problem.visit([&](const auto& p) {
    const auto [form, and_back] = sweeps_of(p);
    run(form, and_back, plan.parameters<Tasks>(), queue, label);
  });
}

}  // namespace

template <>
Table<ops::Trsm> table<ops::Trsm>() {
  return one_row<ops::Trsm, plan<ops::Trsm>, launch<ops::Trsm>>();
}

template <>
Table<ops::Trmm> table<ops::Trmm>() {
  return one_row<ops::Trmm, plan<ops::Trmm>, launch<ops::Trmm>>();
}

template <>
Table<ops::Solve> table<ops::Solve>() {
  return one_row<ops::Solve, plan<ops::Solve>, launch<ops::Solve>>();
}

}  // namespace kiln::host
