#pragma once

// Hopper's warpgroup matrix product (sm_90a), for K-major 16-bit operands in shared memory.

#include <cstdint>
#include <kiln/half.hpp>
#include <type_traits>

namespace kiln::cuda::ptx {

// Rows of 128 bytes with the 128-byte swizzle, in a tile that is aligned to 1024 bytes. `address`
// may point along the first row, to select a slice of k.
inline __device__ std::uint64_t wgmma_descriptor(const void* address) {
  constexpr std::uint64_t eight_rows = 1024;
  constexpr std::uint64_t swizzle_128 = 1;
  const auto offset = static_cast<std::uint32_t>(__cvta_generic_to_shared(address));
  return (offset & 0x3FFFF) >> 4 | std::uint64_t{1} << 16 | (eight_rows >> 4) << 32 |
         swizzle_128 << 62;
}

// No swizzle: 8 by 8 squares of 128 contiguous bytes, this far apart along k and down the rows.
inline __device__ std::uint64_t wgmma_descriptor(const void* address, std::uint64_t k_bytes,
                                                 std::uint64_t row_bytes) {
  const auto offset = static_cast<std::uint32_t>(__cvta_generic_to_shared(address));
  return (offset & 0x3FFFF) >> 4 | (k_bytes >> 4) << 16 | (row_bytes >> 4) << 32;
}

// The same layout, `bytes` further on.
inline __device__ std::uint64_t wgmma_advance(std::uint64_t descriptor, int bytes) {
  return (descriptor >> 32) << 32 | static_cast<std::uint32_t>(descriptor + (bytes >> 4));
}

inline __device__ void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
inline __device__ void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int Pending>
__device__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// Keeps the compiler from moving reads of the accumulators above the wait that completes them.
template <int Count>
__device__ void wgmma_settle(float (&d)[Count]) {
#pragma unroll
  for (float& value : d) asm volatile("" : "+f"(value)::"memory");
}

// Inline assembly names every accumulator twice: as text, and as an operand.
// clang-format off
#define KILN_FIRST_16 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define KILN_FIRST_32 KILN_FIRST_16 \
  ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define KILN_FIRST_64 KILN_FIRST_32 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define KILN_FIRST_112 KILN_FIRST_64 \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79" \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95" \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111"
#define KILN_FIRST_128 KILN_FIRST_112 \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define KILN_D4(i) "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3])
#define KILN_D16(i) KILN_D4(i), KILN_D4((i) + 4), KILN_D4((i) + 8), KILN_D4((i) + 12)
#define KILN_D32(i) KILN_D16(i), KILN_D16((i) + 16)
#define KILN_D64(i) KILN_D32(i), KILN_D32((i) + 32)

#define KILN_WGMMA_AS(type, n, count, descriptors, flag, ...)                                  \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, " flag ", 0;\n"                                 \
               "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type                 \
               " {" KILN_FIRST_##count "}, " descriptors ", p, 1, 1, 0, 0; }"                  \
               : __VA_ARGS__ : "l"(a), "l"(b), "r"(static_cast<int>(accumulate)))

// d (+)= a[64 x 16] · b[n x 16]ᵀ. Thread t holds d[4j + 2h + e] at row 16·(t / 32) + t % 32 / 4 + 8h
// and column 8j + 2·(t % 4) + e.
#define KILN_WGMMA(n, count, ...)                                                              \
  template <class In>                                                                          \
  __device__ void wgmma(float (&d)[count], std::uint64_t a, std::uint64_t b, bool accumulate) { \
    if constexpr (std::is_same_v<In, half>) {                                                  \
      KILN_WGMMA_AS("f16", n, count, __VA_ARGS__);                                             \
    } else {                                                                                   \
      KILN_WGMMA_AS("bf16", n, count, __VA_ARGS__);                                            \
    }                                                                                          \
  }

KILN_WGMMA(32, 16, "%16, %17", "%18", KILN_D16(0))
KILN_WGMMA(64, 32, "%32, %33", "%34", KILN_D32(0))
KILN_WGMMA(128, 64, "%64, %65", "%66", KILN_D64(0))
KILN_WGMMA(224, 112, "%112, %113", "%114", KILN_D64(0), KILN_D32(64), KILN_D16(96))
KILN_WGMMA(256, 128, "%128, %129", "%130", KILN_D64(0), KILN_D64(64))
// clang-format on

}  // namespace kiln::cuda::ptx
