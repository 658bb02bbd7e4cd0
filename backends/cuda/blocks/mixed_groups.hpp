#pragma once

// How a table's rows share the groups of a mixed batch.

#include <kiln/base/mixed_groups.hpp>

#include "runtime/table.hpp"

namespace kiln::cuda {

using detail::count_above;
using detail::group_at;

inline constexpr int smallest_class = 8;

// A row plans for the first group. That has every matrix which needs scratch memory.
template <class Problem>
Problem first_group(Problem p) {
  if (p.mixed.on_host != nullptr && p.mixed.count > 0)
    p.mixed = group_at(p.mixed, 0, smallest_class);
  return p;
}

// A row's `launch`, made of one that takes a group. Each later group goes to the row that suits it,
// or stays here if that is retired.
template <class Op, Planner<Op> plan_group, Launcher<Op> launch_group>
cudaError_t launch_groups(Any<Op> problem, const Plan& plan, const Queue& queue) {
  return problem.visit([&](const auto& all) {
    if (!all.mixed) return launch_group(all, plan, queue);
    auto p = all;
    for (Index first = 0; first < all.mixed.count; first += p.mixed.count) {
      p.mixed = group_at(all.mixed, first, smallest_class);
      if (p.mixed.largest == 0) break;
      if (first == 0) {
        KILN_TRY(launch_group(p, plan, queue));
      } else if (const auto own = table<Op>().select(p, queue.device)) {
        KILN_TRY(own.row->launch(p, own.plan, queue));
      } else {
        KILN_TRY(launch_group(p, plan_group(p, queue.device), queue));
      }
    }
    return cudaSuccess;
  });
}

}  // namespace kiln::cuda
