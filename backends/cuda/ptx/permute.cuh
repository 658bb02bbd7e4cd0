#pragma once

#include <cstdint>

namespace kiln::cuda::ptx {

// Each of the selector's four low nibbles picks one of the eight bytes of {high, low}. A nibble
// with its top bit set gives that byte's sign instead, which __byte_perm masks away.
inline __device__ std::uint32_t permute(std::uint32_t low, std::uint32_t high,
                                        std::uint32_t selector) {
  std::uint32_t bytes;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(bytes) : "r"(low), "r"(high), "r"(selector));
  return bytes;
}

// The low bytes of four words.
inline __device__ std::uint32_t pack_bytes(std::uint32_t a, std::uint32_t b, std::uint32_t c,
                                           std::uint32_t d) {
  return permute(permute(a, b, 0x40), permute(c, d, 0x40), 0x5410);
}

// The bits of `set` where the mask has ones, and those of `clear` elsewhere.
inline __device__ std::uint32_t select_bits(std::uint32_t mask, std::uint32_t set,
                                            std::uint32_t clear) {
  std::uint32_t result;
  asm("lop3.b32 %0, %1, %2, %3, 0xE4;" : "=r"(result) : "r"(set), "r"(clear), "r"(mask));
  return result;
}

// An exclusive or that the compiler does not repeat for each part of the result.
inline __device__ std::uint32_t opaque_xor(std::uint32_t a, std::uint32_t b) {
  std::uint32_t result;
  asm("xor.b32 %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b));
  return result;
}

}  // namespace kiln::cuda::ptx
