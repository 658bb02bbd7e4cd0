#pragma once

#include <cstdint>

namespace kiln::cuda::ptx {

// Read-only data that is used once, kept out of L1.
inline __device__ void load_streaming(std::uint32_t (&word)[2], const void* address) {
  asm("ld.global.nc.L1::no_allocate.v2.b32 {%0, %1}, [%2];"
      : "=r"(word[0]), "=r"(word[1])
      : "l"(address));
}

inline __device__ void load_streaming(std::uint32_t (&word)[4], const void* address) {
  asm("ld.global.nc.L1::no_allocate.v4.b32 {%0, %1, %2, %3}, [%4];"
      : "=r"(word[0]), "=r"(word[1]), "=r"(word[2]), "=r"(word[3])
      : "l"(address));
}

// Brings 128 bytes into L2, where later stores still reach them.
inline __device__ void prefetch_line(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

}  // namespace kiln::cuda::ptx
