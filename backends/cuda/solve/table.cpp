#include "blocks/mixed_groups.hpp"
#include "solve/launchers.hpp"

namespace kiln::cuda {

template <>
Table<ops::Solve> table<ops::Solve>();

namespace {

// A mixed batch runs in groups of like order, and a plan is for the first. That has every matrix
// which needs scratch memory.
SolveShape first_group(Any<ops::Solve> problem) {
  return problem.visit([](auto p) {
    if (p.mixed.on_host != nullptr && p.mixed.count > 0)
      p.mixed = group_at(p.mixed, 0, smallest_staged);
    return shape_of(p);
  });
}

bool exceeds_a_grid(Any<ops::Solve> problem) {
  const SolveShape shape = problem.visit([](const auto& p) { return shape_of(p); });
  return shape.n > INT_MAX / 2 || shape.batch > max_blocks / std::max<Index>(1, shape.columns);
}

bool can_stage(const SolveShape& shape) {
  return shape.n <= largest_staged && shape.sweeps == Sweeps::both;
}

Plan plan_tiles(Any<ops::Solve> problem, const Device& device) {
  if (exceeds_a_grid(problem)) return too_large();
  const SolveShape shape = first_group(problem);
  // The kernel works in fp64, whatever the type.
  const bool is_fast = shape.element_bytes == sizeof(double) || has_fast_fp64(device);
  if (!is_fast && !can_stage(shape))
    return Plan::decline("large or one-way float solves need fast fp64 tensor cores");
  const bool is_wide = shape.n > 32 && shape.columns >= 16;
  return plan_chains(shape, device).only_if(is_fast && (is_wide || !can_stage(shape)));
}

Plan plan_staged(Any<ops::Solve> problem, const Device& /*device*/) {
  if (exceeds_a_grid(problem)) return too_large();
  return Plan::accept().only_if(can_stage(first_group(problem)));
}

// Each later group goes to the row that suits it, or stays here if that is retired.
template <Planner<ops::Solve> plan_group, Launcher<ops::Solve> solve>
cudaError_t launch(Any<ops::Solve> problem, const Plan& plan, const Queue& queue) {
  return problem.visit([&](const auto& all) {
    auto p = detail::lower_form(all);
    if (p.b.size() == 0) return cudaSuccess;
    if (!p.mixed) return solve(p, plan, queue);
    for (Index first = 0; first < all.mixed.count; first += p.mixed.count) {
      p.mixed = group_at(all.mixed, first, smallest_staged);
      if (p.mixed.largest == 0) break;
      if (first == 0) {
        KILN_TRY(solve(p, plan, queue));
      } else if (const auto own = table<ops::Solve>().select(p, queue.device)) {
        KILN_TRY(own.row->launch(p, own.plan, queue));
      } else {
        KILN_TRY(solve(p, plan_group(p, queue.device), queue));
      }
    }
    return cudaSuccess;
  });
}

constexpr Row<ops::Solve> rows[] = {
    {"kiln::cuda::solve_tiles", since<80>, plan_tiles, launch<plan_tiles, solve_tiles>},
    {"kiln::cuda::solve_staged", since<80>, plan_staged, launch<plan_staged, solve_staged>},
};

}  // namespace

template <>
Table<ops::Solve> table<ops::Solve>() {
  return {rows, too_old<ops::Solve>};
}

}  // namespace kiln::cuda
