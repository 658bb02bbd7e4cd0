#pragma once

// The one place where the core names its backends. A device backend overloads `offer`, `launch`,
// `workspace_bytes`, `borrow` and `self_check` on its execution space.

#include <kiln/base/host_loops.hpp>
#include <kiln/detail/generic_backend.hpp>

#ifdef KILN_HAS_HOST
#include <kiln/host/loops.hpp>
#endif
#if defined(KILN_HAS_CUDA) && defined(KOKKOS_ENABLE_CUDA)
#include <kiln/cuda/kokkos_adapter.hpp>
#endif
#ifdef KILN_HAS_KOKKOS_KERNELS
#include <kiln/detail/vendor_blas.hpp>
#endif

namespace kiln::detail::backend {

using device::borrow;
using device::self_check;
using device::workspace_bytes;

// The loops that the portable path calls on a host, or null if it has none.
inline const host::Loops* host_loops([[maybe_unused]] const Options& options) {
#ifdef KILN_HAS_HOST
  return host::loops(options.simd);
#else
  return nullptr;
#endif
}

// The kernel that a backend would run, or no name and the reason.
template <class Exec, class Problem>
Kernel offer(const Exec& exec, const Problem& problem) {
#ifdef KILN_HAS_KOKKOS_KERNELS
  if constexpr (vendor::serves<Exec, Problem>) return vendor::offer(problem);
#endif
  return device::offer(exec, problem);
}

// Runs a problem that `offer` took. False if the backend declines after all; a failure throws.
template <class Exec, class Problem>
bool launch(const Exec& exec, const Problem& problem, Workspace* workspace) {
#ifdef KILN_HAS_KOKKOS_KERNELS
  if constexpr (vendor::serves<Exec, Problem>) {
    vendor::launch(exec, problem);
    return true;
  }
#endif
  return device::launch(exec, problem, workspace);
}

}  // namespace kiln::detail::backend
