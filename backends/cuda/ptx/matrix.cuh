#pragma once

// Moves 16-bit matrices between registers and shared memory.

#include <cstdint>
#include <kiln/half.hpp>
#include <type_traits>

namespace kiln::cuda::ptx {

template <class T>
__device__ std::uint32_t round_pair(float low, float high) {
  std::uint32_t pair;
  if constexpr (std::is_same_v<T, half>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
}

// The same towards zero.
template <class T>
__device__ std::uint32_t truncate_pair(float low, float high) {
  std::uint32_t pair;
  if constexpr (std::is_same_v<T, half>) {
    asm("cvt.rz.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rz.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
}

// Loads four 8 by 8 core matrices (ldmatrix). Lane 8s + i gives the address of row i of matrix s,
// or of its column i if `Transposed`.
template <bool Transposed = false>
__device__ void load_core_matrices(std::uint32_t (&pair)[4], std::uint32_t address) {
#define KILN_LOAD_MATRICES(modifier)                                                          \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" modifier ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(pair[0]), "=r"(pair[1]), "=r"(pair[2]), "=r"(pair[3])                   \
               : "r"(address)                                                                 \
               : "memory")
  if constexpr (Transposed) {
    KILN_LOAD_MATRICES(".trans");
  } else {
    KILN_LOAD_MATRICES("");
  }
#undef KILN_LOAD_MATRICES
}

// Stores them (stmatrix, sm_90 and later). The addresses are those of columns if `transposed`.
inline __device__ void store_core_matrices(std::uint32_t address, const std::uint32_t (&pair)[4],
                                           bool transposed) {
  if (transposed) {
    asm volatile(
        "stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),
        "r"(pair[0]), "r"(pair[1]), "r"(pair[2]), "r"(pair[3])
        : "memory");
  } else {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),
                 "r"(pair[0]), "r"(pair[1]), "r"(pair[2]), "r"(pair[3])
                 : "memory");
  }
}

// The same for two. Lanes 0 to 15 give the addresses. It works on sm_80 too.
template <bool Transposed>
__device__ void store_core_matrices(std::uint32_t address, std::uint32_t first,
                                    std::uint32_t second) {
#if __CUDA_ARCH__ < 900
  const unsigned lane = threadIdx.x % 32;
#pragma unroll
  for (int s = 0; s < 2; ++s) {
    std::uint32_t pair = s == 0 ? first : second;
    if (Transposed) asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(pair));
    const std::uint32_t line = __shfl_sync(0xFFFFFFFF, address, 8 * s + lane / 4);
    asm volatile("st.shared.b32 [%0], %1;" ::"r"(line + lane % 4 * 4), "r"(pair) : "memory");
  }
#else
  if constexpr (Transposed) {
    asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};" ::"r"(address),
                 "r"(first), "r"(second)
                 : "memory");
  } else {
    asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %2};" ::"r"(address),
                 "r"(first), "r"(second)
                 : "memory");
  }
#endif
}

}  // namespace kiln::cuda::ptx
