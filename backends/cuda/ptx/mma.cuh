#pragma once

// A warp's matrix products (sm_80 and later). Lane 4g + t holds c[2h + e] at row g + 8h and column
// 2t + e of a 16 by 8 result.

#include <cstdint>
#include <kiln/half.hpp>
#include <type_traits>

namespace kiln::cuda::ptx {

// c += a[16 x 16] · b[8 x 16]ᵀ in fp16. A word holds two neighbours in k: a[2s + h] and b[s] are
// at k = 8s + 2t.
inline __device__ void mma(float (&c)[4], const std::uint32_t (&a)[4],
                           const std::uint32_t (&b)[2]) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// The same in bfloat16.
inline __device__ void mma_bfloat16(float (&c)[4], const std::uint32_t (&a)[4],
                                    const std::uint32_t (&b)[2]) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// The same in the 16-bit type `In`.
template <class In>
__device__ void mma_in(float (&c)[4], const std::uint32_t (&a)[4], const std::uint32_t (&b)[2]) {
  std::is_same_v<In, half> ? mma(c, a, b) : mma_bfloat16(c, a, b);
}

// In fp16, for 8 values of k.
inline __device__ void mma(float (&c)[4], const std::uint32_t (&a)[2], std::uint32_t b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
      "{%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(b));
}

// c += a[16 x 8] · b[8 x 8]ᵀ in fp64, with a[2s + h] and b[s] at k = 4s + t.
inline __device__ void mma(double (&c)[4], const double (&a)[4], const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(c[i % 2 * 2]), "+d"(c[i % 2 * 2 + 1])
        : "d"(a[i]), "d"(b[i / 2]));
  }
#endif
}

// Except for 9.0, the assembler moves loads so far ahead, and arithmetic so far back, that it may
// spill. It moves nothing across a performance monitor's event.
inline __device__ void hold_back_loads() {
#if __CUDA_ARCH__ != 900
  asm volatile("pmevent 1;" ::: "memory");
#endif
}

}  // namespace kiln::cuda::ptx
