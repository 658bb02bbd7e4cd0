#pragma once

// What Kokkos Kernels was configured with, for the default execution space.

#include <Kokkos_Core.hpp>
#ifdef KILN_HAS_KOKKOS_KERNELS
#include <KokkosKernels_config.h>
#endif

namespace kiln::support {

enum class Vendor { none, gemm_only, full };

#if defined(KOKKOS_ENABLE_CUDA) && defined(KOKKOSKERNELS_ENABLE_TPL_CUBLAS)
inline constexpr Vendor vendor = Vendor::full;
#elif defined(KOKKOS_ENABLE_HIP) && defined(KOKKOSKERNELS_ENABLE_TPL_ROCBLAS)
inline constexpr Vendor vendor = Vendor::gemm_only;
#elif defined(KOKKOSKERNELS_ENABLE_TPL_BLAS)
inline constexpr Vendor vendor =
    std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace> ? Vendor::full
                                                                                     : Vendor::none;
#else
inline constexpr Vendor vendor = Vendor::none;
#endif

}  // namespace kiln::support
