#pragma once

// The two places on a host where the bindings run.

#include <kiln/dispatch/dispatcher.hpp>

namespace kiln::bindings {

// OpenMP's threads, for a library that is loaded into somebody else's program. They need no running
// Kokkos, so the program stays free to start its own, and any number of threads may call at once.
// It has as much of an execution space as `dispatch::Threads` and `refined_solve` ask for.
struct OpenMpThreads {
  using execution_space = OpenMpThreads;
  using memory_space = Kokkos::HostSpace;

  static void fence(const char* /*label*/ = nullptr) {}
};

// Of OpenMP. Kokkos cannot start there.
bool is_in_parallel_region();

// Unless it is running. It then ends with the program. Throws if it has ended already.
void start_kokkos();

}  // namespace kiln::bindings

template <>
inline constexpr bool kiln::detail::is_host<kiln::bindings::OpenMpThreads> = true;

template <>
const kiln::dispatch::HostSpace& kiln::dispatch::host_space<kiln::bindings::OpenMpThreads>();
