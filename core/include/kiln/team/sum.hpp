#pragma once

#include <kiln/base/pairwise.hpp>
#include <kiln/base/strided.hpp>
#include <kiln/base/types.hpp>
#include <kiln/team/for_each.hpp>

namespace kiln::team {

/// The levels of the tree that `sum` keeps, each with a quarter of the sums before it.
template <class Acc>
struct SumScratch {
  Acc quad[chunk_size / 4];
  Acc lane[chunk_lanes];
  Acc group[chunk_lanes / 4];
  Acc top[chunk_lanes / 16];
};

/// The sum of a chunk in the order of base/pairwise.hpp, returned to every thread.
template <class Member, class In, class Acc>
KOKKOS_INLINE_FUNCTION Acc sum(const Member& member, const Strided<In, 1>& x,
                               SumScratch<Acc>& scratch) {
  static_assert(chunk_depth == 16);
  // Neighbouring lanes read neighbouring quads, and each has all its loads in flight at once.
  const auto sum_quads = [&](const auto& element) {
    for_each(member, chunk_lanes, [&](int lane) {
      const auto quad = [&](int row) {
        return detail::pairwise_sum<4>(element, 4 * (row * chunk_lanes + lane));
      };
      const Acc sums[] = {quad(0), quad(1), quad(2), quad(3)};
      for (int row = 0; row < 4; ++row) scratch.quad[row * chunk_lanes + lane] = sums[row];
    });
  };
  if (x.extent[0] == chunk_size && x.stride[0] == 1) {
    sum_quads([&](int i) { return detail::convert<Acc>(x.data[i]); });
  } else {
    sum_quads([&](int i) { return i < x.extent[0] ? detail::convert<Acc>(x(i)) : Acc{0}; });
  }
  const auto level = [&](const Acc* from, Acc* to, int count) {
    for_each(member, count, [&](int i) {
      to[i] = detail::pairwise_sum<4>([&](int j) { return from[j]; }, 4 * i);
    });
  };
  level(scratch.quad, scratch.lane, chunk_lanes);
  level(scratch.lane, scratch.group, chunk_lanes / 4);
  level(scratch.group, scratch.top, chunk_lanes / 16);
  const Acc total = detail::pairwise_sum<chunk_lanes / 16>([&](int i) { return scratch.top[i]; });
  member.team_barrier();
  return total;
}

}  // namespace kiln::team
