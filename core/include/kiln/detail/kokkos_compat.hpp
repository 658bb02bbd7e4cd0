#pragma once

// The only tests of Kokkos's version.

#include <Kokkos_Core.hpp>
#include <cmath>
#include <kiln/detail/space.hpp>
#include <type_traits>

namespace kiln::detail {

KOKKOS_INLINE_FUNCTION double logarithm(double value) {
#if KOKKOS_VERSION >= 30700
  return Kokkos::log(value);
#else
  return std::log(value);
#endif
}

template <class Exec>
void fence(const Exec& exec, [[maybe_unused]] const char* label) {
  if (runs_on_calling_thread<Exec>()) return;
#if KOKKOS_VERSION >= 30500
  exec.fence(label);
#else
  exec.fence();
#endif
}

// False if Kokkos has ended, after which it cannot start again.
inline bool initialize_quietly(int device) {
#if KOKKOS_VERSION >= 30700
  if (Kokkos::is_finalized()) return false;
  Kokkos::initialize(
      Kokkos::InitializationSettings().set_device_id(device).set_disable_warnings(true));
#else
  Kokkos::initialize(Kokkos::InitArguments(-1, -1, device, true));
#endif
  return true;
}

// On a GPU, an instance of the same device with a queue of its own. A host's threads stay together.
template <class Exec>
Exec instance_beside(const Exec& exec) {
#if KOKKOS_VERSION >= 30600
  if constexpr (!is_host<Exec>) return Kokkos::Experimental::partition_space(exec, 1)[0];
#endif
  return exec;
}

// Kokkos's 16-bit types are plain float on backends without them.
template <class T>
inline constexpr bool is_kokkos_half = std::is_same_v<T, Kokkos::Experimental::half_t> &&
                                       sizeof(T) == 2;

#if KOKKOS_VERSION >= 30600
template <class T>
inline constexpr bool is_kokkos_bfloat16 = std::is_same_v<T, Kokkos::Experimental::bhalf_t> &&
                                           sizeof(T) == 2;
#else
template <class T>
inline constexpr bool is_kokkos_bfloat16 = false;
#endif

#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif

// Kokkos Kernels shares Kokkos's version numbers.
inline constexpr bool blas_takes_instance = KOKKOS_VERSION >= 40200;

}  // namespace kiln::detail
