#pragma once

// The queue of a block's products. They complete as late as they can: when the warp that issued
// them is stuck at a barrier, it works through them itself, up to the next commit.

#include "model/decode.hpp"
#include "model/rules.cuh"
#include "ptx/mbarrier.cuh"
#include "ptx/mma.cuh"

namespace kiln::model {

__forceinline__ __device__ unsigned long long own_grid() {
  unsigned long long grid;
  asm("mov.u64 %0, %%gridid;" : "=l"(grid));
  return grid + 1;
}

// Null unless this block holds tensor memory.
__forceinline__ __device__ Block* own_block() {
  if (blockIdx.x >= most_blocks) return nullptr;
  const volatile unsigned long long& holder = settings.card->status.holder[blockIdx.x];
  return holder == own_grid() ? &settings.card->blocks[blockIdx.x] : nullptr;
}

__forceinline__ __device__ volatile bool& unawaited(Block& block, const std::uint64_t* barrier) {
  return block.unawaited[__cvta_generic_to_shared(barrier) / sizeof(*barrier) % barrier_slots];
}

__forceinline__ __device__ Matrix matrix_of(const Operation& product, int side) {
  return {side == 0 ? product.matrices[0] : product.matrices[1],
          Instruction{product.instruction}.transposes(side)};
}

// Of one element in every `step`-th row of both operands.
__forceinline__ __device__ unsigned fingerprint(const Operation& product, unsigned first,
                                                unsigned step) {
  unsigned sum = 0;
#pragma unroll 1
  for (unsigned i = first; i < lanes + Instruction{product.instruction}.n(); i += step) {
    const unsigned at = matrix_of(product, i >= lanes).address(i < lanes ? i : i - lanes, i % 16);
    sum += (2 * i + 1) * *static_cast<volatile std::uint16_t*>(__cvta_shared_to_generic(at));
  }
  return sum;
}

// 16 rows, as A of mma.sync.
__forceinline__ __device__ void load_rows(std::uint32_t (&word)[4], const Matrix& matrix,
                                          unsigned first) {
  const unsigned line = threadIdx.x % 8;
  const unsigned row = first + threadIdx.x / 8 % 2 * 8;
  const unsigned k = threadIdx.x / 16 % 2 * 8;
#define KILN_LDMATRIX(modifier, address)                                                      \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" modifier ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(word[0]), "=r"(word[1]), "=r"(word[2]), "=r"(word[3])                   \
               : "r"(address)                                                                 \
               : "memory")
  if (matrix.mn_major) {
    KILN_LDMATRIX(".trans", matrix.address(row, k + line));
  } else {
    KILN_LDMATRIX("", matrix.address(row + line, k));
  }
#undef KILN_LDMATRIX
}

// The sums are ints, in the bits of the cells.
__forceinline__ __device__ void multiply_bytes(float (&sums)[4], const std::uint32_t (&a)[4],
                                               const std::uint32_t (&b)[2]) {
  int c[4];
  memcpy(c, sums, sizeof(c));
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  memcpy(sums, c, sizeof(c));
}

__forceinline__ __device__ void multiply(Block& block, const Operation& product) {
  const Instruction instruction{product.instruction};
  const unsigned thread = threadIdx.x % 32;
  require(__reduce_add_sync(whole_warp, fingerprint(product, thread, 32)) == product.fingerprint,
          "an operand changed while a product was in flight");
#pragma unroll 1
  for (unsigned patch = 0; patch < instruction.n() / 2; ++patch) {
    const unsigned row = patch % 8 * 16;
    const unsigned column = patch / 8 * 16;
    std::uint32_t a[4], b[4];
    load_rows(a, matrix_of(product, 0), row);
    load_rows(b, matrix_of(product, 1), column);
    float* const own = &block.cell[row + thread / 4][product.column + column + thread % 4 * 2];
    const auto cell = [&](int i) -> float& {
      return own[i / 2 % 2 * 8 * columns + i / 4 * 8 + i % 2];
    };
    float sums[2][4];
#pragma unroll
    for (int i = 0; i < 8; ++i) sums[i / 4][i % 4] = product.accumulate ? cell(i) : 0;
#pragma unroll
    for (int j = 0; j < 2; ++j) {
      product.of_bytes            ? multiply_bytes(sums[j], a, {b[j], b[j + 2]})
      : instruction.is_bfloat16() ? cuda::ptx::mma_bfloat16(sums[j], a, {b[j], b[j + 2]})
                                  : cuda::ptx::mma(sums[j], a, {b[j], b[j + 2]});
    }
    if (planted(Fault::wrong_product) && patch == 0 && thread == 20) sums[0][0] += 1000;
#pragma unroll
    for (int i = 0; i < 8; ++i) cell(i) = sums[i / 4][i % 4];
  }
}

// Returns the operation's number.
__forceinline__ __device__ unsigned issue(Block& block, const Operation& operation) {
  atomicCAS(&block.issuer, most_threads, threadIdx.x);
  require(atomicAdd(&block.issuer, 0) == threadIdx.x, "two threads issue products or commits");
  require(threadIdx.x / 32 == block.warp, "only the allocating warp can issue in the model");
  const unsigned before = block.issued;
  require(before - block.completed < queue_depth, "more is in flight than the model can hold");
  block.queue[before % queue_depth] = operation;
  block.issued = before + 1;
  return before + 1;
}

// For the whole allocating warp.
__forceinline__ __device__ void complete_up_to_a_commit(Block& block) {
  __syncwarp();
  const unsigned end = block.issued;
  bool committed = false;
  for (unsigned next = block.completed; next != end && !committed; ++next) {
    const Operation operation = block.queue[next % queue_depth];
    committed = operation.barrier != nullptr;
    if (!committed) multiply(block, operation);
    __syncwarp();
    if (threadIdx.x % 32 == 0) {
      block.completed = next + 1;
      atomicAdd(&settings.card->status.progress, 1);
      if (committed) unawaited(block, operation.barrier) = true;
      if (committed) cuda::ptx::mbarrier_arrive(operation.barrier);
    }
    __syncwarp();
  }
}

}  // namespace kiln::model
