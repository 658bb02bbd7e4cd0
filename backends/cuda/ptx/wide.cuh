#pragma once

// 256-bit accesses to global memory, aligned to 32 bytes (sm_100 and later). CUDA 12.8 lacks them,
// and gets two of 128 bits.

#include <cstdint>

namespace kiln::cuda::ptx {

#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ < 9
#define KILN_LOAD_TEXT(instruction) \
  instruction ".v4.b32 {%0, %1, %2, %3}, [%8];" instruction ".v4.b32 {%4, %5, %6, %7}, [%8+16];"
#define KILN_STORE_TEXT \
  "st.global.v4.b32 [%0], {%1, %2, %3, %4}; st.global.v4.b32 [%0+16], {%5, %6, %7, %8};"
#else
#define KILN_LOAD_TEXT(instruction) instruction ".v8.b32 {%0, %1, %2, %3, %4, %5, %6, %7}, [%8];"
#define KILN_STORE_TEXT "st.global.v8.b32 [%0], {%1, %2, %3, %4, %5, %6, %7, %8};"
#endif

#define KILN_LOAD_WIDE(modifiers)                                                           \
  asm volatile(KILN_LOAD_TEXT("ld.global" modifiers)                                        \
               : "=r"(word[0]), "=r"(word[1]), "=r"(word[2]), "=r"(word[3]), "=r"(word[4]), \
                 "=r"(word[5]), "=r"(word[6]), "=r"(word[7])                                \
               : "l"(address)                                                               \
               : "memory")

inline __device__ void load_wide(std::uint32_t (&word)[8], const void* address) {
  KILN_LOAD_WIDE("");
}

// As those of load.cuh.
inline __device__ void load_streaming(std::uint32_t (&word)[8], const void* address) {
  KILN_LOAD_WIDE(".L1::no_allocate");
}

inline __device__ void store_wide(void* address, const std::uint32_t (&word)[8]) {
  asm volatile(KILN_STORE_TEXT ::"l"(address), "r"(word[0]), "r"(word[1]), "r"(word[2]),
               "r"(word[3]), "r"(word[4]), "r"(word[5]), "r"(word[6]), "r"(word[7])
               : "memory");
}

#undef KILN_LOAD_WIDE
#undef KILN_LOAD_TEXT
#undef KILN_STORE_TEXT

}  // namespace kiln::cuda::ptx
