#pragma once

// Blackwell's tensor memory and matrix product (sm_100a), for single blocks. The memory has 128
// lanes of 512 columns, and an address is lane << 16 | column.

#include "ptx/tcgen05_descriptors.hpp"
#include "ptx/tma.cuh"

namespace kiln::cuda::ptx::tcgen05 {

// One whole warp calls these three. `address` is in shared memory.
template <int Columns>
__device__ void allocate(std::uint32_t* address) {
  asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;" ::"r"(
                   shared_address(address)),
               "n"(Columns)
               : "memory");
}

inline __device__ void stop_allocating() {
  asm volatile("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;" ::: "memory");
}

template <int Columns>
__device__ void deallocate(std::uint32_t address) {
  asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;" ::"r"(address), "n"(Columns)
               : "memory");
}

// Starts sums (+)= A·Bᵀ. One thread calls this and `commit`.
inline __device__ void mma(std::uint32_t sums, std::uint64_t operand_a, std::uint64_t operand_b,
                           std::uint32_t product, bool accumulate) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %4, 0;\n"
      "tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, p; }" ::"r"(sums),
      "l"(operand_a), "l"(operand_b), "r"(product), "r"(int{accumulate})
      : "memory");
}

// The same for 32 columns of bytes.
inline __device__ void mma_bytes(std::uint32_t sums, std::uint64_t operand_a,
                                 std::uint64_t operand_b, std::uint32_t product, bool accumulate) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %4, 0;\n"
      "tcgen05.mma.cta_group::1.kind::i8 [%0], %1, %2, %3, p; }" ::"r"(sums),
      "l"(operand_a), "l"(operand_b), "r"(product), "r"(int{accumulate})
      : "memory");
}

// The barrier gets one arrival when all of this thread's products so far are complete.
inline __device__ void commit(Barrier& barrier) {
  asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];" ::"r"(
                   shared_address(&barrier))
               : "memory");
}

// A barrier orders accesses to tensor memory only between these two.
inline __device__ void fence_before_sync() {
  asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
}

inline __device__ void fence_after_sync() {
  asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

// A whole warp loads, and warp w only from lanes 32·(w % 4) to 32·(w % 4) + 31. The wait is in the
// same statement, so that the compiler cannot use a register before it is filled.
// clang-format off
#define KILN_OUT4(i) "=f"(d[i]), "=f"(d[(i) + 1]), "=f"(d[(i) + 2]), "=f"(d[(i) + 3])
#define KILN_OUT16(i) KILN_OUT4(i), KILN_OUT4((i) + 4), KILN_OUT4((i) + 8), KILN_OUT4((i) + 12)

// 32 lanes by 16 columns: thread t gets lane t.
inline __device__ void load_lanes(float (&d)[16], std::uint32_t address) {
  asm volatile("tcgen05.ld.sync.aligned.32x32b.x16.b32 "
               "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, [%16];\n"
               "tcgen05.wait::ld.sync.aligned;"
               : KILN_OUT16(0) : "r"(address) : "memory");
}

// 16 lanes by 64 columns: thread t gets d[4j + 2h + e] from lane t / 4 + 8h and column
// 8j + 2·(t % 4) + e.
inline __device__ void load_fragments(float (&d)[32], std::uint32_t address) {
  asm volatile("tcgen05.ld.sync.aligned.16x256b.x8.b32 "
               "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, "
               "%18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, [%32];\n"
               "tcgen05.wait::ld.sync.aligned;"
               : KILN_OUT16(0), KILN_OUT16(16) : "r"(address) : "memory");
}
// clang-format on

#undef KILN_OUT16
#undef KILN_OUT4

}  // namespace kiln::cuda::ptx::tcgen05
