#include "blocks/mixed_groups.hpp"
#include "solve/launchers.hpp"
#include "triangular/kernels.hpp"

namespace kiln::cuda {

template <>
Table<ops::Solve> table<ops::Solve>();

namespace {

bool exceeds_a_grid(Any<ops::Solve> problem) {
  const SolveShape shape = problem.visit([](const auto& p) { return shape_of(p); });
  return shape.n > INT_MAX / 2 || shape.batch > max_blocks / std::max<Index>(1, shape.columns);
}

SolveShape first_shape(Any<ops::Solve> problem) {
  return problem.visit([](const auto& p) { return shape_of(first_group(p)); });
}

bool can_stage(const SolveShape& shape) {
  return shape.n <= largest_staged && shape.sweeps == Sweeps::both;
}

// Two of trsm's kernels save time by taking both sweeps together. Null for the others.
template <class T>
Starter<LeftForms>* both_sweeps(const CholeskySolveProblem<T>& p, std::string_view trsm) {
  if (p.sweeps != Sweeps::both) return nullptr;
  if (trsm == triangular::vector_kernel_name) return triangular::start_vector_and_back;
  return trsm == triangular::chains_kernel_name ? triangular::start_chains_and_back : nullptr;
}

// Each sweep is a trsm. Both have the same shape, and so the same row and plan.
Plan plan_sweeps(Any<ops::Solve> problem, const Device& device) {
  if (exceeds_a_grid(problem)) return too_large();
  const SolveShape shape = first_shape(problem);
  const bool is_fast = shape.element_bytes == sizeof(double) || has_fast_fp64(device);
  const bool is_wide = shape.n > smallest_staged && shape.columns >= (shape.n > 32 ? 16 : 9);
  const bool suits = (is_fast && is_wide) || !can_stage(shape);
  return problem.visit([&](const auto& p) {
    const auto trsm = table<ops::Trsm>().select(detail::trsm_of(p, Sweeps::forward), device);
    if (!trsm && suits) return Plan::decline(trsm.reason);
    return Plan::accept((both_sweeps(p, trsm.name()) != nullptr ? 2 : 1) *
                        trsm.plan.workspace_bytes())
        .only_if(suits);
  });
}

cudaError_t solve_by_sweeps(Any<ops::Solve> problem, const Plan& plan, const Queue& queue) {
  return problem.visit([&](const auto& p) {
    const auto trsm = table<ops::Trsm>().select(detail::trsm_of(p, Sweeps::forward), queue.device);
    if (!trsm) return cudaErrorNotSupported;
    if (const auto start = both_sweeps(p, trsm.name()); start != nullptr && p.b.size() > 0) {
      std::shared_ptr<void> memory;
      KILN_TRY(borrow(plan, queue, memory));
      return start(detail::form_of(detail::trsm_of(p, Sweeps::forward)), trsm.plan, memory.get(),
                   queue);
    }
    for (const Sweeps way : {Sweeps::forward, Sweeps::backward}) {
      if (detail::has_sweep(p, way))
        KILN_TRY(trsm.row->launch(detail::trsm_of(p, way), trsm.plan, queue));
    }
    return cudaSuccess;
  });
}

Plan plan_staged(Any<ops::Solve> problem, const Device& /*device*/) {
  if (exceeds_a_grid(problem)) return too_large();
  return Plan::accept().only_if(can_stage(first_shape(problem)));
}

constexpr Row<ops::Solve> rows[] = {
    {"kiln::cuda::solve_tiles", since<80>, plan_sweeps,
     launch_groups<ops::Solve, plan_sweeps, solve_by_sweeps>},
    {"kiln::cuda::solve_staged", since<80>, plan_staged,
     launch_groups<ops::Solve, plan_staged, solve_staged>},
};

}  // namespace

template <>
Table<ops::Solve> table<ops::Solve>() {
  return {rows, too_old<ops::Solve>};
}

}  // namespace kiln::cuda
