#pragma once

// The functions in team/ are collective: every thread and vector lane of a team calls them with the
// same arguments. They end on a barrier, and their bits do not depend on the team's size.

#include <Kokkos_Core.hpp>
#include <kiln/dispatch/threads.hpp>

namespace kiln::detail {

// The member of a team on any host execution space.
struct HostTeam {
  using execution_space = Kokkos::DefaultHostExecutionSpace;

  dispatch::TeamPlace place;

  KOKKOS_INLINE_FUNCTION int team_rank() const { return place.rank; }
  KOKKOS_INLINE_FUNCTION int team_size() const { return place.size; }
  KOKKOS_INLINE_FUNCTION void team_barrier() const {
    if (place.size > 1) place.barrier(place.member);
  }
};

template <class Member, class Body>
KOKKOS_INLINE_FUNCTION void share_indices(const Member& member, int count, const Body& body) {
  Kokkos::parallel_for(Kokkos::TeamVectorRange(member, count), body);
}

template <class Body>
KOKKOS_INLINE_FUNCTION void share_indices(const HostTeam& team, int count, const Body& body) {
  const int each = team.team_size() > 1 ? (count + team.team_size() - 1) / team.team_size() : count;
  const int first = team.team_rank() * each;
  const int end = count - first < each ? count : first + each;
  for (int i = first; i < end; ++i) body(i);
}

// In one of a thread's vector lanes.
template <class Member, class Body>
KOKKOS_INLINE_FUNCTION void once_per_thread(const Member& member, const Body& body) {
  Kokkos::single(Kokkos::PerThread(member), body);
}

template <class Body>
KOKKOS_INLINE_FUNCTION void once_per_thread(const HostTeam& /*team*/, const Body& body) {
  body();
}

}  // namespace kiln::detail

namespace kiln::team {

/// Shares the indices below `count` among the team, then waits for all of them.
template <class Member, class Body>
KOKKOS_INLINE_FUNCTION void for_each(const Member& member, int count, const Body& body) {
  detail::share_indices(member, count, body);
  member.team_barrier();
}

/// Calls `store(i, load(i))` for the indices below `count`. They are dealt to `Lanes` lanes, each
/// of which has `Depth` loads in flight before it stores any.
template <int Lanes, int Depth = 8, class Member, class Load, class Store>
KOKKOS_INLINE_FUNCTION void copy_each(const Member& member, int count, const Load& load,
                                      const Store& store) {
  for_each(member, Lanes, [&](int lane) {
    for (int first = lane; first < count; first += Lanes * Depth) {
      decltype(load(0)) values[Depth] = {};
      KILN_UNROLL
      for (int i = 0; i < Depth; ++i) {
        if (first + i * Lanes < count) values[i] = load(first + i * Lanes);
      }
      KILN_UNROLL
      for (int i = 0; i < Depth; ++i) {
        if (first + i * Lanes < count) store(first + i * Lanes, values[i]);
      }
    }
  });
}

/// Calls `body(i, j)` over a `Size` by `Width` tile, neighbouring threads moving along whichever
/// index has the smaller stride.
template <int Size, int Width, class Member, class Matrix, class Body>
KOKKOS_INLINE_FUNCTION void for_each_in_tile(const Member& member, const Matrix& like,
                                             const Body& body) {
  if (like.stride[1] <= like.stride[0]) {
    for_each(member, Size * Width, [&](int at) { body(at / Width, at % Width); });
  } else {
    for_each(member, Size * Width, [&](int at) { body(at % Size, at / Size); });
  }
}

}  // namespace kiln::team
