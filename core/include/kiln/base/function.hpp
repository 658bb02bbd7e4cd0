#pragma once

// Marks a function that host and device code both call, in headers that do not include Kokkos.
#if defined(__CUDACC__) || defined(__HIPCC__)
#define KILN_FUNCTION __host__ __device__ inline
#else
#define KILN_FUNCTION inline
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define KILN_COMPILING_FOR_DEVICE
#endif

// Keeps a loop's arrays in a GPU's registers. A host compiler is left to its own judgement.
#ifdef KILN_COMPILING_FOR_DEVICE
#define KILN_UNROLL _Pragma("unroll")
#else
#define KILN_UNROLL
#endif

// For AMD GPUs, Clang works out addresses and starts loads so early that it spills them. It moves
// no load across this, and takes the value for a new one.
#ifdef __HIP_DEVICE_COMPILE__
#define KILN_AFRESH(value) asm volatile("" : "+v"(value) : : "memory")
#else
#define KILN_AFRESH(value) static_cast<void>(0)
#endif
