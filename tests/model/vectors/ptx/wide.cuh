#pragma once

// The model of 256-bit accesses: two of 128 bits, under the rules for one.

#include <cstring>

#include "model/rules.cuh"

namespace kiln::cuda::ptx {

__forceinline__ __device__ void require_wide(const void* address) {
  model::require(__isGlobal(address) && reinterpret_cast<std::uintptr_t>(address) % 32 == 0,
                 "a 256-bit access is not to global memory on a multiple of 32 bytes");
}

__forceinline__ __device__ void load_wide(std::uint32_t (&word)[8], const void* address) {
  require_wide(address);
  const uint4 halves[] = {static_cast<const uint4*>(address)[0],
                          static_cast<const uint4*>(address)[1]};
  memcpy(word, halves, sizeof(halves));
  if (model::planted(model::Fault::wrong_load)) word[7] = 0;
}

__forceinline__ __device__ void load_streaming(std::uint32_t (&word)[8], const void* address) {
  load_wide(word, address);
}

__forceinline__ __device__ void store_wide(void* address, const std::uint32_t (&word)[8]) {
  require_wide(address);
  static_cast<uint4*>(address)[0] = {word[0], word[1], word[2], word[3]};
  static_cast<uint4*>(address)[1] = {word[4], word[5], word[6], word[7]};
}

}  // namespace kiln::cuda::ptx
