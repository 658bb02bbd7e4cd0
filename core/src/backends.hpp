#pragma once

// The one place where the core names its backends.

#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/host/backend.hpp>

#ifdef KILN_HAS_CUDA
#include <kiln/cuda/kokkos_adapter.hpp>
#endif
#ifdef KILN_HAS_KOKKOS_KERNELS
#include <kiln/kokkos_kernels/backend.hpp>
#endif

namespace kiln::dispatch {

// Stands in for a backend that is not built, or that does not run in a place.
struct Absent {
  static constexpr bool serves = false;
};

#ifdef KILN_HAS_CUDA
template <class Place>
using Cuda = std::conditional_t<std::is_same_v<Place, Kokkos::Cuda>, cuda::Backend, Absent>;
#else
template <class Place>
using Cuda = Absent;
#endif

#ifdef KILN_HAS_KOKKOS_KERNELS
template <class Place>
using KokkosKernels = kokkos_kernels::Backend<Place>;
#else
template <class Place>
using KokkosKernels = Absent;
#endif

template <class Place>
using Host = std::conditional_t<std::is_same_v<Place, Threads>, host::Backend, Absent>;

// An operation with the tables of these backends, in this order, and then its team policies.
template <class Op, template <class> class... Backends>
constexpr Compiled<Op> over() {
  return {Dispatcher<Op, Threads>::template over<Backends...>(),
          Dispatcher<Op, DefaultPlace>::template over<Backends...>()};
}

}  // namespace kiln::dispatch
