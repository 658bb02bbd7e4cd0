#pragma once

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
};

/// The sum of a chunk by a balanced tree, returned to every thread.
template <class Member, class In, class Acc>
KOKKOS_INLINE_FUNCTION Acc sum(const Member& member, const Strided<In, 1>& x,
                               SumScratch<Acc>& scratch) {
  const auto sum_lanes = [&](const auto& element) {
    for_each(member, chunk_lanes, [&](int lane) {
      const auto pair = [&](int row) {
        return element(row * chunk_lanes + lane) + element((row + 1) * chunk_lanes + lane);
      };
      const auto quad = [&](int row) { return pair(row) + pair(row + 2); };
      static_assert(chunk_depth == 16);
      scratch.lane[lane] = (quad(0) + quad(4)) + (quad(8) + quad(12));
    });
  };
  if (x.extent[0] == chunk_size && x.stride[0] == 1) {
    sum_lanes([&](int i) { return detail::convert<Acc>(x.data[i]); });
  } else {
    sum_lanes([&](int i) { return i < x.extent[0] ? detail::convert<Acc>(x(i)) : Acc{0}; });
  }
  for (int width = chunk_lanes / 2; width > 0; width /= 2) {
    for_each(member, width, [&](int lane) { scratch.lane[lane] += scratch.lane[lane + width]; });
  }
  const Acc total = scratch.lane[0];
  member.team_barrier();
  return total;
}

}  // namespace kiln::team
