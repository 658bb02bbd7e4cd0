#pragma once

// Blackwell's tensor memory and matrix product (sm_100f). The memory has 128 lanes of 512 columns,
// and an address is lane << 16 | column.
//
// `Group` is the instructions' cta_group, and must be the same throughout a kernel. With 2, they
// act on a CTA pair: two blocks of a cluster whose ranks differ in the last bit.

#include "ptx/tcgen05_descriptors.hpp"
#include "ptx/tma.cuh"

namespace kiln::cuda::ptx::tcgen05 {

// One whole warp of each block calls these three. `address` is in shared memory.
template <int Columns, int Group>
__device__ void allocate(std::uint32_t* address) {
  asm volatile("tcgen05.alloc.cta_group::%2.sync.aligned.shared::cta.b32 [%0], %1;" ::"r"(
                   shared_address(address)),
               "n"(Columns), "n"(Group)
               : "memory");
}

template <int Group>
__device__ void stop_allocating() {
  asm volatile("tcgen05.relinquish_alloc_permit.cta_group::%0.sync.aligned;" ::"n"(Group)
               : "memory");
}

template <int Columns, int Group>
__device__ void deallocate(std::uint32_t address) {
  asm volatile("tcgen05.dealloc.cta_group::%2.sync.aligned.b32 %0, %1;" ::"r"(address),
               "n"(Columns), "n"(Group)
               : "memory");
}

// Starts sums (+)= A·Bᵀ. One thread issues all the products, copies and commits. Each block of a
// pair has its own rows of A and of the sums, and half of B, at the same addresses.
template <int Group = 1>
__device__ void mma(std::uint32_t sums, std::uint64_t operand_a, std::uint64_t operand_b,
                    std::uint32_t product, bool accumulate) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %4, 0;\n"
      "tcgen05.mma.cta_group::%5.kind::f16 [%0], %1, %2, %3, p; }" ::"r"(sums),
      "l"(operand_a), "l"(operand_b), "r"(product), "r"(int{accumulate}), "n"(Group)
      : "memory");
}

// The same with A in tensor memory: a row in each lane, and two neighbours along k in each column.
inline __device__ void mma_from_lanes(std::uint32_t sums, std::uint32_t operand_a,
                                      std::uint64_t operand_b, std::uint32_t product,
                                      bool accumulate) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %4, 0;\n"
      "tcgen05.mma.cta_group::1.kind::f16 [%0], [%1], %2, %3, p; }" ::"r"(sums),
      "r"(operand_a), "l"(operand_b), "r"(product), "r"(int{accumulate})
      : "memory");
}

// The same for 32 columns of bytes (sm_100a).
inline __device__ void mma_bytes(std::uint32_t sums, std::uint64_t operand_a,
                                 std::uint64_t operand_b, std::uint32_t product, bool accumulate) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %4, 0;\n"
      "tcgen05.mma.cta_group::1.kind::i8 [%0], %1, %2, %3, p; }" ::"r"(sums),
      "l"(operand_a), "l"(operand_b), "r"(product), "r"(int{accumulate})
      : "memory");
}

// The name that the whole family takes came with CUDA 12.9.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1209
#define KILN_BLOCKS_OF_16 "block16"
#else
#define KILN_BLOCKS_OF_16 "scale_vec::4X"
#endif

// The same for 64 columns of NVFP4. The scales have no sign, and lie as `copy_scales` leaves them.
inline __device__ void mma_block_scaled(std::uint32_t sums, std::uint64_t operand_a,
                                        std::uint64_t operand_b, std::uint32_t product,
                                        std::uint32_t a_scales, std::uint32_t b_scales,
                                        bool accumulate) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %6, 0;\n"
      "tcgen05.mma.cta_group::1.kind::mxf4nvf4.block_scale." KILN_BLOCKS_OF_16
      " [%0], %1, %2, %3, [%4], [%5], p; }" ::"r"(sums),
      "l"(operand_a), "l"(operand_b), "r"(product), "r"(a_scales), "r"(b_scales),
      "r"(int{accumulate})
      : "memory");
}

#undef KILN_BLOCKS_OF_16

// Starts copying a tile of scales to four columns, for later products. Row r's four scales go to
// column r / 32, and to lane r % 32 of each quarter of the lanes.
inline __device__ void copy_scales(std::uint32_t to, std::uint64_t tile) {
  asm volatile("tcgen05.cp.cta_group::1.32x128b.warpx4 [%0], %1;" ::"r"(to), "l"(tile) : "memory");
}

// The barrier gets one arrival when all of this thread's products so far are complete.
inline __device__ void commit(Barrier& barrier) {
  asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];" ::"r"(
                   shared_address(&barrier))
               : "memory");
}

// The same for the barrier's twins in the blocks of the cluster that the mask has.
template <int Group>
__device__ void commit_to(Barrier& barrier, std::uint16_t blocks) {
  asm volatile(
      "tcgen05.commit.cta_group::%2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 "
      "[%0], %1;" ::"r"(shared_address(&barrier)),
      "h"(blocks), "n"(Group)
      : "memory");
}

// A barrier orders accesses to tensor memory only between these two.
inline __device__ void fence_before_sync() {
  asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
}

inline __device__ void fence_after_sync() {
  asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

// A whole warp loads or stores, and warp w only in lanes 32·(w % 4) to 32·(w % 4) + 31. The wait is
// in the same statement, so that the compiler cannot use a register before it is filled.
// clang-format off
#define KILN_4(kind, d, i) kind(d[i]), kind(d[(i) + 1]), kind(d[(i) + 2]), kind(d[(i) + 3])
#define KILN_16(kind, d, i) KILN_4(kind, d, i), KILN_4(kind, d, (i) + 4), KILN_4(kind, d, (i) + 8), KILN_4(kind, d, (i) + 12)
#define KILN_32(kind, d) KILN_16(kind, d, 0), KILN_16(kind, d, 16)
#define KILN_FIRST_16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define KILN_FIRST_32 "{" KILN_FIRST_16 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}"

// 32 lanes by 16 columns: thread t gets lane t.
inline __device__ void load_lanes(float (&d)[16], std::uint32_t address) {
  asm volatile("tcgen05.ld.sync.aligned.32x32b.x16.b32 {" KILN_FIRST_16 "}, [%16];\n"
               "tcgen05.wait::ld.sync.aligned;"
               : KILN_16("=f", d, 0) : "r"(address) : "memory");
}

// 32 lanes by 32 columns, the other way.
inline __device__ void store_lanes(std::uint32_t address, const std::uint32_t (&d)[32]) {
  asm volatile("tcgen05.st.sync.aligned.32x32b.x32.b32 [%32], " KILN_FIRST_32 ";\n"
               "tcgen05.wait::st.sync.aligned;"
               :: KILN_32("r", d), "r"(address) : "memory");
}

// 16 lanes by 64 columns: thread t gets d[4j + 2h + e] from lane t / 4 + 8h and column
// 8j + 2·(t % 4) + e.
inline __device__ void load_fragments(float (&d)[32], std::uint32_t address) {
  asm volatile("tcgen05.ld.sync.aligned.16x256b.x8.b32 " KILN_FIRST_32 ", [%32];\n"
               "tcgen05.wait::ld.sync.aligned;"
               : KILN_32("=f", d) : "r"(address) : "memory");
}

// The same from two addresses, with one wait.
inline __device__ void load_fragments(float (&d)[2][32], std::uint32_t first, std::uint32_t second) {
  asm volatile("tcgen05.ld.sync.aligned.16x256b.x8.b32 " KILN_FIRST_32 ", [%64];\n"
               "tcgen05.ld.sync.aligned.16x256b.x8.b32 "
               "{%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
               "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, [%65];\n"
               "tcgen05.wait::ld.sync.aligned;"
               : KILN_32("=f", d[0]), KILN_32("=f", d[1]) : "r"(first), "r"(second) : "memory");
}
// clang-format on

#undef KILN_FIRST_32
#undef KILN_FIRST_16
#undef KILN_32
#undef KILN_16
#undef KILN_4

}  // namespace kiln::cuda::ptx::tcgen05
