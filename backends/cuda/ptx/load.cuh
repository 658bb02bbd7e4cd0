#pragma once

#include <cstdint>

namespace kiln::cuda::ptx {

// Data that is used once, kept out of L1. Not `.nc`: the assembler may move such a load above the
// wait of a kernel that starts early.
inline __device__ void load_streaming(std::uint32_t (&word)[2], const void* address) {
  asm volatile("ld.global.L1::no_allocate.v2.b32 {%0, %1}, [%2];"
               : "=r"(word[0]), "=r"(word[1])
               : "l"(address));
}

inline __device__ void load_streaming(std::uint32_t (&word)[4], const void* address) {
  asm volatile("ld.global.L1::no_allocate.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=r"(word[0]), "=r"(word[1]), "=r"(word[2]), "=r"(word[3])
               : "l"(address));
}

// Two doubles that other blocks may write or read at the same time. Each moves whole.
inline __device__ void load_relaxed(double (&pair)[2], const double* address) {
  asm volatile("ld.relaxed.gpu.global.v2.f64 {%0, %1}, [%2];"
               : "=d"(pair[0]), "=d"(pair[1])
               : "l"(address));
}

inline __device__ void store_relaxed(double* address, double first, double second) {
  asm volatile("st.relaxed.gpu.global.v2.f64 [%0], {%1, %2};" ::"l"(address), "d"(first),
               "d"(second));
}

// The same for one.
inline __device__ double load_relaxed(const double* address) {
  double value;
  asm volatile("ld.relaxed.gpu.global.f64 %0, [%1];" : "=d"(value) : "l"(address));
  return value;
}

inline __device__ void store_relaxed(double* address, double value) {
  asm volatile("st.relaxed.gpu.global.f64 [%0], %1;" ::"l"(address), "d"(value));
}

// The same for words.
inline __device__ void load_relaxed(std::uint32_t (&word)[4], const void* address) {
  asm volatile("ld.relaxed.gpu.global.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=r"(word[0]), "=r"(word[1]), "=r"(word[2]), "=r"(word[3])
               : "l"(address));
}

inline __device__ void store_relaxed(float* address, float value) {
  asm volatile("st.relaxed.gpu.global.f32 [%0], %1;" ::"l"(address), "f"(value));
}

// Brings 128 bytes into L2, where later stores still reach them.
inline __device__ void prefetch_line(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// The same for the aligned 16-byte words of a range (sm_90 and later; otherwise nothing).
inline __device__ void prefetch_bytes([[maybe_unused]] const void* address,
                                      [[maybe_unused]] unsigned bytes) {
#if __CUDA_ARCH__ >= 900
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  const std::uintptr_t first = (start + 15) / 16 * 16;
  const std::uintptr_t end = (start + bytes) / 16 * 16;
  if (first >= end) return;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first),
               "r"(static_cast<unsigned>(end - first)));
#endif
}

// For lane 0. Adds 1 to a counter in global memory and returns it as it was. The warp goes on until
// the result is used: the lane's number hides that the address is uniform, or else the assembler
// would share one atomic among the lanes, and wait to hand out its result.
inline __device__ std::uint64_t take_ticket(std::uint64_t* counter) {
  std::uint64_t before = 0;
  asm volatile(
      "{ .reg .u32 lane; .reg .u64 at; mov.u32 lane, %%laneid; mad.wide.u32 at, lane, 8, %1;"
      "  atom.relaxed.gpu.global.add.u64 %0, [at], 1; }"
      : "=l"(before)
      : "l"(__cvta_generic_to_global(counter)));
  return before;
}

}  // namespace kiln::cuda::ptx
