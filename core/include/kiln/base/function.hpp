#pragma once

// Marks a function that host and device code both call, in headers that do not include Kokkos.
#if defined(__CUDACC__) || defined(__HIPCC__)
#define KILN_FUNCTION __host__ __device__ inline
#else
#define KILN_FUNCTION inline
#endif
