#pragma once

#include <kiln/base/problems.hpp>
#include <kiln/team/sum.hpp>

namespace kiln::team {

template <class Acc>
struct ScanScratch {
  Acc prefix[chunk_lanes][chunk_depth + 1];  // Padded, so that lanes fall in different banks.
  Acc before[2][chunk_lanes];
};

/// Writes `carry` plus the prefix sums of a chunk to y, which may be x. Returns `carry` plus the
/// whole chunk to every thread.
template <class Member, class In, class Out, class Acc>
KOKKOS_INLINE_FUNCTION Acc scan(const Member& member, ScanKind kind, const Strided<In, 1>& x,
                                const Strided<Out, 1>& y, Acc carry, ScanScratch<Acc>& scratch) {
  using detail::ieee::add;
  const auto count = static_cast<int>(x.extent[0]);
  if (count == 0) return carry;
  const auto local = [&](unsigned i) -> Acc& {
    return scratch.prefix[i / chunk_depth][i % chunk_depth];
  };

  const auto stage = [&](const auto& element) {
    copy_each<chunk_lanes, chunk_depth>(member, chunk_size, element, [&](int i, auto value) {
      local(i) = detail::convert<Acc>(value);
    });
  };
  const bool whole = count == chunk_size && x.stride[0] == 1 && y.stride[0] == 1;
  using Element = std::remove_const_t<In>;
  if (whole) {
    stage([&](int i) -> Element { return x.data[i]; });
  } else {
    stage([&](int i) -> Element { return i < count ? x(i) : Element{}; });
  }
  for_each(member, chunk_lanes, [&](int lane) {
    Acc* run = scratch.prefix[lane];
    for (int i = 1; i < chunk_depth; ++i) run[i] = add(run[i], run[i - 1]);
    // Each lane's total goes to its successor, so the scan below is exclusive.
    const bool last = lane == chunk_lanes - 1;
    scratch.before[0][last ? 0 : lane + 1] = last ? Acc{0} : run[chunk_depth - 1];
  });

  Acc* before = scratch.before[0];
  Acc* next = scratch.before[1];
  for (int reach = 1; reach < chunk_lanes; reach *= 2) {
    for_each(member, chunk_lanes, [&](int lane) {
      next[lane] = lane < reach ? before[lane] : add(before[lane - reach], before[lane]);
    });
    Acc* const stale = before;
    before = next;
    next = stale;
  }

  const auto through = [&](unsigned i) {
    return add(carry, add(before[i / chunk_depth], local(i)));
  };
  const Acc total = through(count - 1);
  const int shift = kind == ScanKind::exclusive ? 1 : 0;
  const auto result = [&](int i) {
    return detail::convert<Out>(i < shift ? carry : through(i - shift));
  };
  if (whole) {
    copy_each<chunk_lanes, chunk_depth>(member, chunk_size, result,
                                        [&](int i, Out value) { y.data[i] = value; });
  } else {
    for_each(member, count, [&](int i) { y(i) = result(i); });
  }
  return total;
}

}  // namespace kiln::team
