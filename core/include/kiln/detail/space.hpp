#pragma once

// What the portable path asks of an execution space.

#include <Kokkos_Core.hpp>

#ifdef KOKKOS_ENABLE_OPENMP
#include <omp.h>
#endif

namespace kiln::detail {

template <class Exec>
inline constexpr bool is_instance = Kokkos::is_execution_space<Exec>::value;

template <class Exec>
inline constexpr bool is_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

// Whether this is inside an OpenMP parallel region that leaves no threads to share. Kokkos has an
// instance serve one thread at a time, so Kiln then does without the instance. The exception is the
// nesting that Kokkos's partitioned instances use.
template <class Exec>
bool runs_on_calling_thread() {
#ifdef KOKKOS_ENABLE_OPENMP
  if constexpr (std::is_same_v<Exec, Kokkos::OpenMP>) {
    const int level = omp_get_level();
    return level > 1 || (level == 1 && omp_get_max_active_levels() <= 1);
  }
#endif
  return false;
}

// The threads that a device can hold at once.
template <class Exec>
int resident_threads(const Exec& exec) {
#if defined(KOKKOS_ENABLE_SYCL) && defined(KOKKOS_ARCH_INTEL_GPU)
  // Kokkos takes each vector engine for a core, and an Xe core has at least eight.
  if constexpr (!is_host<Exec>) return exec.concurrency() / 8;
#endif
  return exec.concurrency();
}

// Of work that is cut into `Shares`, how many a thread can hold in private memory at once: one in a
// GPU's registers, and all of them on a host's stack.
template <class Exec, int Shares>
inline constexpr int shares_held = is_host<Exec> ? Shares : 1;

}  // namespace kiln::detail
