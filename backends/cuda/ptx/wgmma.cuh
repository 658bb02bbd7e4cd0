#pragma once

// Hopper's warpgroup matrix product (sm_90a), for 16-bit and 8-bit operands in shared memory.

#include <cstdint>
#include <kiln/half.hpp>
#include <type_traits>

namespace kiln::cuda::ptx {

// Lines of 128 bytes with the 128-byte swizzle, from an address that is aligned to 1024 bytes. A
// line runs along k, or across 64 rows; then each further 64 rows start 64 lines on.
inline __device__ std::uint64_t wgmma_descriptor(std::uint32_t shared_address) {
  constexpr std::uint64_t line = 128;
  constexpr std::uint64_t swizzle_128 = 1;
  return (shared_address & 0x3FFFF) >> 4 | (64 * line >> 4) << 16 | (8 * line >> 4) << 32 |
         swizzle_128 << 62;
}

// No swizzle: core matrices of 128 contiguous bytes, this far apart along k and down
// the rows.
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
  for (int i = 0; i < Count; ++i) asm volatile("" : "+f"(d[i])::"memory");
}

template <int Count>
__device__ void wgmma_settle(int (&d)[Count]) {
#pragma unroll
  for (int& value : d) asm volatile("" : "+r"(value)::"memory");
}

// For accumulators whose first product overwrites them. Unless they have a value all the same, CUDA
// 12's assembler makes every wgmma wait for the one before, and 13's keeps their registers from one
// task to the next.
template <int Count>
__device__ void wgmma_declare(float (&d)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) d[i] = 0;
  wgmma_settle(d);
}

// Inline assembly names every accumulator twice: as text, and as an operand.
// clang-format off
#define KILN_TEXT_8 "%0, %1, %2, %3, %4, %5, %6, %7"
#define KILN_TEXT_16 KILN_TEXT_8 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define KILN_TEXT_24 KILN_TEXT_16 ", %16, %17, %18, %19, %20, %21, %22, %23"
#define KILN_TEXT_32 KILN_TEXT_24 ", %24, %25, %26, %27, %28, %29, %30, %31"
#define KILN_TEXT_40 KILN_TEXT_32 ", %32, %33, %34, %35, %36, %37, %38, %39"
#define KILN_TEXT_48 KILN_TEXT_40 ", %40, %41, %42, %43, %44, %45, %46, %47"
#define KILN_TEXT_56 KILN_TEXT_48 ", %48, %49, %50, %51, %52, %53, %54, %55"
#define KILN_TEXT_64 KILN_TEXT_56 ", %56, %57, %58, %59, %60, %61, %62, %63"
#define KILN_TEXT_72 KILN_TEXT_64 ", %64, %65, %66, %67, %68, %69, %70, %71"
#define KILN_TEXT_80 KILN_TEXT_72 ", %72, %73, %74, %75, %76, %77, %78, %79"
#define KILN_TEXT_88 KILN_TEXT_80 ", %80, %81, %82, %83, %84, %85, %86, %87"
#define KILN_TEXT_96 KILN_TEXT_88 ", %88, %89, %90, %91, %92, %93, %94, %95"
#define KILN_TEXT_104 KILN_TEXT_96 ", %96, %97, %98, %99, %100, %101, %102, %103"
#define KILN_TEXT_112 KILN_TEXT_104 ", %104, %105, %106, %107, %108, %109, %110, %111"
#define KILN_TEXT_120 KILN_TEXT_112 ", %112, %113, %114, %115, %116, %117, %118, %119"
#define KILN_TEXT_124 KILN_TEXT_120 ", %120, %121, %122, %123"
#define KILN_TEXT_128 KILN_TEXT_120 ", %120, %121, %122, %123, %124, %125, %126, %127"
#define KILN_D4(i) "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3])
#define KILN_D8(i) KILN_D4(i), KILN_D4((i) + 4)
#define KILN_D16(i) KILN_D8(i), KILN_D8((i) + 8)
#define KILN_D32(i) KILN_D16(i), KILN_D16((i) + 16)
#define KILN_D64(i) KILN_D32(i), KILN_D32((i) + 32)

#define KILN_WGMMA_AS(type, n, count, descriptors, flag, transposes, ...)                           \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, " flag ", 0;\n"                                  \
               "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type                  \
               " {" KILN_TEXT_##count "}, " descriptors ", p, 1, 1, " transposes "; }"              \
               : __VA_ARGS__                                                                    \
               : "l"(a), "l"(b), "r"(int{accumulate}), "n"(int{MnMajorA}), "n"(int{MnMajorB}))

// d (+)= a[64 x 16] · b[n x 16]ᵀ. Thread t holds d[4j + 2h + e] at row 16·(t / 32) + t % 32 / 4 + 8h
// and column 8j + 2·(t % 4) + e. An operand is K-major unless `MnMajor` says so.
#define KILN_WGMMA(n, count, ...)                                                               \
  template <class In, bool MnMajorA = false, bool MnMajorB = false>                               \
  __device__ void wgmma(float (&d)[count], std::uint64_t a, std::uint64_t b, bool accumulate) { \
    if constexpr (std::is_same_v<In, half>) {                                                   \
      KILN_WGMMA_AS("f16", n, count, __VA_ARGS__);                                              \
    } else {                                                                                    \
      KILN_WGMMA_AS("bf16", n, count, __VA_ARGS__);                                             \
    }                                                                                           \
  }

KILN_WGMMA(16, 8, "%8, %9", "%10", "%11, %12", KILN_D8(0))
KILN_WGMMA(32, 16, "%16, %17", "%18", "%19, %20", KILN_D16(0))
KILN_WGMMA(48, 24, "%24, %25", "%26", "%27, %28", KILN_D16(0), KILN_D8(16))
KILN_WGMMA(64, 32, "%32, %33", "%34", "%35, %36", KILN_D32(0))
KILN_WGMMA(80, 40, "%40, %41", "%42", "%43, %44", KILN_D32(0), KILN_D8(32))
KILN_WGMMA(96, 48, "%48, %49", "%50", "%51, %52", KILN_D32(0), KILN_D16(32))
KILN_WGMMA(112, 56, "%56, %57", "%58", "%59, %60", KILN_D32(0), KILN_D16(32), KILN_D8(48))
KILN_WGMMA(128, 64, "%64, %65", "%66", "%67, %68", KILN_D64(0))
KILN_WGMMA(144, 72, "%72, %73", "%74", "%75, %76", KILN_D64(0), KILN_D8(64))
KILN_WGMMA(160, 80, "%80, %81", "%82", "%83, %84", KILN_D64(0), KILN_D16(64))
KILN_WGMMA(176, 88, "%88, %89", "%90", "%91, %92", KILN_D64(0), KILN_D16(64), KILN_D8(80))
KILN_WGMMA(192, 96, "%96, %97", "%98", "%99, %100", KILN_D64(0), KILN_D32(64))
KILN_WGMMA(208, 104, "%104, %105", "%106", "%107, %108", KILN_D64(0), KILN_D32(64), KILN_D8(96))
KILN_WGMMA(224, 112, "%112, %113", "%114", "%115, %116", KILN_D64(0), KILN_D32(64), KILN_D16(96))
KILN_WGMMA(240, 120, "%120, %121", "%122", "%123, %124", KILN_D64(0), KILN_D32(64), KILN_D16(96), KILN_D8(112))
KILN_WGMMA(248, 124, "%124, %125", "%126", "%127, %128", KILN_D64(0), KILN_D32(64), KILN_D16(96), KILN_D8(112), KILN_D4(120))
KILN_WGMMA(256, 128, "%128, %129", "%130", "%131, %132", KILN_D64(0), KILN_D64(64))

#define KILN_WGMMA_FROM_REGISTERS_AS(type, n, count, operands, ...)                             \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type                  \
               " {" KILN_TEXT_##count "}, " operands ", 1, 1, 1, 0;"                            \
               : __VA_ARGS__                                                                    \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b))

// d += a·bᵀ with a in registers: each warp has 16 rows, laid out as for `mma`. b is K-major.
#define KILN_WGMMA_FROM_REGISTERS(n, count, ...)                                                \
  template <class In>                                                                           \
  __device__ void wgmma(float (&d)[count], const std::uint32_t (&a)[4], std::uint64_t b) {      \
    if constexpr (std::is_same_v<In, half>) {                                                   \
      KILN_WGMMA_FROM_REGISTERS_AS("f16", n, count, __VA_ARGS__);                               \
    } else {                                                                                    \
      KILN_WGMMA_FROM_REGISTERS_AS("bf16", n, count, __VA_ARGS__);                              \
    }                                                                                           \
  }

KILN_WGMMA_FROM_REGISTERS(16, 8, "{%8, %9, %10, %11}, %12", KILN_D8(0))
KILN_WGMMA_FROM_REGISTERS(32, 16, "{%16, %17, %18, %19}, %20", KILN_D16(0))
KILN_WGMMA_FROM_REGISTERS(48, 24, "{%24, %25, %26, %27}, %28", KILN_D16(0), KILN_D8(16))
KILN_WGMMA_FROM_REGISTERS(64, 32, "{%32, %33, %34, %35}, %36", KILN_D32(0))
KILN_WGMMA_FROM_REGISTERS(96, 48, "{%48, %49, %50, %51}, %52", KILN_D32(0), KILN_D16(32))
KILN_WGMMA_FROM_REGISTERS(128, 64, "{%64, %65, %66, %67}, %68", KILN_D64(0))
KILN_WGMMA_FROM_REGISTERS(192, 96, "{%96, %97, %98, %99}, %100", KILN_D64(0), KILN_D32(64))
KILN_WGMMA_FROM_REGISTERS(256, 128, "{%128, %129, %130, %131}, %132", KILN_D64(0), KILN_D64(64))

#undef KILN_D4
#define KILN_D4(i) "+r"(d[i]), "+r"(d[(i) + 1]), "+r"(d[(i) + 2]), "+r"(d[(i) + 3])

// d (+)= a[64 x 32] · b[256 x 32]ᵀ for K-major signed bytes. The sums wrap.
inline __device__ void wgmma_bytes(int (&d)[128], std::uint64_t a, std::uint64_t b, bool accumulate) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %130, 0;\n"
               "wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 {" KILN_TEXT_128 "}, %128, %129, p; }"
               : KILN_D64(0), KILN_D64(64)
               : "l"(a), "l"(b), "r"(int{accumulate}));
}
// clang-format on

}  // namespace kiln::cuda::ptx
