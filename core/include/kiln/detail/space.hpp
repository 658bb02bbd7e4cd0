#pragma once

// What the portable path asks of an execution space.

#include <Kokkos_Core.hpp>

namespace kiln::detail {

template <class Exec>
inline constexpr bool is_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

// Of work that is cut into `Shares`, how many a thread can hold in private memory at once: one in a
// GPU's registers, and all of them on a host's stack.
template <class Exec, int Shares>
inline constexpr int shares_held = is_host<Exec> ? Shares : 1;

// How many teams of this width give every core of the machine one. A GPU reports the threads that
// it can hold, which is about eight times as many.
template <class Exec>
int teams_to_fill(const Exec& exec, int width) {
  return is_host<Exec> ? exec.concurrency() : exec.concurrency() / (8 * width);
}

}  // namespace kiln::detail
