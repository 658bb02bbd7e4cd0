#pragma once

// A mixed batch runs in groups of like order, each on the kernel that suits its largest matrix.

#include "runtime/table.hpp"

namespace kiln::cuda {

inline Index count_above(const MixedOrders& mixed, int order) {
  return std::partition_point(mixed.on_host, mixed.on_host + mixed.count,
                              [&](const MixedMember& member) { return member.order > order; }) -
         mixed.on_host;
}

// The group that starts at member `first`, cut to `most` members. Classes of orders end at
// `smallest` and its doubles up to 128.
inline MixedOrders group_at(MixedOrders mixed, Index first, int smallest, Index most = INT64_MAX) {
  // Fewer matrices than this take no longer on a kernel that is too large than on their own.
  constexpr Index fewest = 256;
  mixed.members += first;
  mixed.on_host += first;
  mixed.count -= first;
  mixed.largest = mixed.on_host->order;
  int next_class = -1;
  for (int order = smallest; order <= 128 && order < mixed.largest; order *= 2) next_class = order;
  mixed.count = std::min({std::max(count_above(mixed, next_class), fewest), mixed.count, most});
  return mixed;
}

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
