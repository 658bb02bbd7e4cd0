#pragma once

// A mixed batch runs in groups of like order, each on the kernel that suits its largest matrix.

#include <kiln/base/mixed_orders.hpp>

namespace kiln::detail {

inline Index count_above(const MixedOrders& mixed, Index order) {
  return std::partition_point(mixed.on_host, mixed.on_host + mixed.count,
                              [&](const MixedMember& member) { return member.order > order; }) -
         mixed.on_host;
}

// There must be at least one.
inline MixedOrders members_from(MixedOrders mixed, Index first) {
  mixed.members += first;
  mixed.on_host += first;
  mixed.count -= first;
  mixed.largest = mixed.on_host->order;
  return mixed;
}

// The group that starts at member `first`, cut to `most` members. Classes of orders end at
// `smallest` and its doubles up to 128.
inline MixedOrders group_at(MixedOrders mixed, Index first, int smallest, Index most = INT64_MAX) {
  // Fewer matrices than this take no longer on a kernel that is too large than on their own.
  constexpr Index fewest = 256;
  mixed = members_from(mixed, first);
  int next_class = -1;
  for (int order = smallest; order <= 128 && order < mixed.largest; order *= 2) next_class = order;
  mixed.count = std::min({std::max(count_above(mixed, next_class), fewest), mixed.count, most});
  return mixed;
}

// Calls `use` with the problem of each group. A batch that is not mixed is one group.
template <class Problem, class Use>
void for_each_group(const Problem& all, int smallest, const Use& use) {
  if (!all.mixed) return use(all);
  Problem p = all;
  for (Index first = 0; first < all.mixed.count; first += p.mixed.count) {
    p.mixed = group_at(all.mixed, first, smallest);
    use(p);
  }
}

}  // namespace kiln::detail
