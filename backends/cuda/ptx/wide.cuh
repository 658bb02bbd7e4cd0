#pragma once

// 256-bit accesses to global memory, aligned to 32 bytes (sm_100 and later).

#include <cstdint>

namespace kiln::cuda::ptx {

#define KILN_LOAD_WIDE(modifiers)                                                           \
  asm volatile("ld.global" modifiers ".v8.b32 {%0, %1, %2, %3, %4, %5, %6, %7}, [%8];"      \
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

#undef KILN_LOAD_WIDE

inline __device__ void store_wide(void* address, const std::uint32_t (&word)[8]) {
  asm volatile("st.global.v8.b32 [%0], {%1, %2, %3, %4, %5, %6, %7, %8};" ::"l"(address),
               "r"(word[0]), "r"(word[1]), "r"(word[2]), "r"(word[3]), "r"(word[4]), "r"(word[5]),
               "r"(word[6]), "r"(word[7])
               : "memory");
}

}  // namespace kiln::cuda::ptx
