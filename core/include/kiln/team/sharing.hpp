#pragma once

// Who shares a loop. `each(count, body)` calls the body for every index and then waits for all.

#include <kiln/team/for_each.hpp>
#include <kiln/team/substitute.hpp>

namespace kiln::detail {

// A team's threads, and with `Lanes` their vector lanes too.
template <class Member, bool Lanes>
struct Teammates {
  const Member& member;

  template <class Body>
  KOKKOS_INLINE_FUNCTION void each(int count, const Body& body) const {
    if constexpr (Lanes) {
      team::for_each(member, count, body);
    } else {
      Kokkos::parallel_for(Kokkos::TeamThreadRange(member, count), [&](int i) {
        Kokkos::single(Kokkos::PerThread(member), [&] { body(i); });
      });
      wait();
    }
  }
  KOKKOS_INLINE_FUNCTION void wait() const { member.team_barrier(); }
};

}  // namespace kiln::detail
