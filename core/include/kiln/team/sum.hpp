#pragma once

#include <kiln/base/pairwise.hpp>
#include <kiln/base/strided.hpp>
#include <kiln/base/types.hpp>
#include <kiln/team/for_each.hpp>

namespace kiln::team {

/// `sum` and `scan` take up to `chunk_size` elements, as `chunk_lanes` shares of `chunk_depth`.
inline constexpr int chunk_lanes = 128;
inline constexpr int chunk_depth = 16;
inline constexpr int chunk_size = chunk_lanes * chunk_depth;

template <class Acc>
struct SumScratch {
  Acc lane[chunk_lanes];
  Acc group[chunk_lanes / chunk_depth];
};

/// The sum of a chunk in the order of base/pairwise.hpp, returned to every thread.
template <class Member, class In, class Acc>
KOKKOS_INLINE_FUNCTION Acc sum(const Member& member, const Strided<In, 1>& x,
                               SumScratch<Acc>& scratch) {
  constexpr int groups = chunk_lanes / chunk_depth;
  const auto level = [&](Acc* sums, int count, const auto& element) {
    for_each(member, count,
             [&](int i) { sums[i] = detail::pairwise_sum<chunk_depth>(element, i * chunk_depth); });
  };
  if (x.extent[0] == chunk_size && x.stride[0] == 1) {
    level(scratch.lane, chunk_lanes, [&](int i) { return detail::convert<Acc>(x.data[i]); });
  } else {
    level(scratch.lane, chunk_lanes,
          [&](int i) { return i < x.extent[0] ? detail::convert<Acc>(x(i)) : Acc{0}; });
  }
  level(scratch.group, groups, [&](int i) { return scratch.lane[i]; });
  const Acc total = detail::pairwise_sum<groups>([&](int i) { return scratch.group[i]; });
  member.team_barrier();
  return total;
}

}  // namespace kiln::team
