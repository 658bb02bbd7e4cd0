#pragma once

// What a product or a copy does, once its turn has come. The whole allocating warp takes part.

#include <cuda_fp16.h>

#include "model/rules.cuh"
#include "ptx/mma.cuh"

namespace kiln::model {

// Block 1 is the odd one of a pair. The even block does the work for both.
__forceinline__ __device__ Block& block_of_pair(unsigned member) {
  return settings.card->blocks[blockIdx.x + member];
}

__forceinline__ __device__ unsigned own_rank() {
  unsigned rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

__forceinline__ __device__ unsigned address_in(unsigned rank, unsigned address) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

// A descriptor's address lacks the high bits that name a block of the cluster.
template <class T>
__forceinline__ __device__ T* in_own_block(unsigned address) {
  return static_cast<T*>(__cvta_shared_to_generic(address_in(own_rank(), address)));
}

__forceinline__ __device__ unsigned read_shared(unsigned member, unsigned address) {
  if (member == 0) return *in_own_block<volatile std::uint16_t>(address);
  std::uint16_t value;
  asm volatile("ld.volatile.shared::cluster.u16 %0, [%1];"
               : "=h"(value)
               : "r"(address_in(own_rank() + member, address)));
  return value;
}

__forceinline__ __device__ Matrix matrix_of(const Operation& operation, int side) {
  return {side == 0 ? operation.matrices[0] : operation.matrices[1],
          Instruction{operation.instruction}.transposes(side)};
}

// Of one element in every `step`-th row of what it reads from shared memory.
__forceinline__ __device__ unsigned fingerprint(const Operation& operation, unsigned group,
                                                unsigned first, unsigned step) {
  const bool copies = operation.kind == Kind::copy;
  const unsigned a_rows = copies ? 32 : operation.kind == Kind::f16_from_lanes ? 0 : lanes;
  const unsigned rows = a_rows + Instruction{operation.instruction}.n() / group;
  unsigned sum = 0;
#pragma unroll 1
  for (unsigned i = first; i < group * rows; i += step) {
    const unsigned row = i < rows ? i : i - rows;
    const unsigned at = matrix_of(operation, row >= a_rows)
                            .address(row < a_rows ? row : row - a_rows, i % (copies ? 8 : 16));
    sum += (2 * i + 1) * read_shared(i >= rows, at);
  }
  return sum;
}

// The rows and the depth of one mma.sync's operand.
struct Patch {
  unsigned side, member, row;
  unsigned block;    // Of 16 columns.
  unsigned quarter;  // Of the lanes that the sums go to.
};

// Columns k and k + 1 of a row, as 16-bit numbers.
__forceinline__ __device__ std::uint32_t pair_at(const Operation& product, const Patch& patch,
                                                 unsigned row, unsigned k) {
  const Matrix matrix = matrix_of(product, patch.side);
  const auto& cells = block_of_pair(0).cell;
  if (product.kind == Kind::f16_from_lanes)
    return __float_as_uint(cells[row][product.inputs[0] + k / 2]);
  if (product.kind != Kind::mxf4nvf4) {
    return read_shared(patch.member, matrix.address(row, k)) |
           read_shared(patch.member, matrix.address(row, k + 1)) << 16;
  }
  const Cell cell = scales_cell(row, patch.quarter);
  const unsigned column = (patch.side == 0 ? product.inputs[0] : product.inputs[1]) + cell.column;
  const unsigned scale = __float_as_uint(cells[cell.lane][column]) >> 8 * patch.block & 0xFF;
  require(scale < 0x80, "a scale has a sign, or nothing was copied to its column");
  const unsigned codes = read_shared(0, matrix.address(row, 4 * patch.block + k / 4)) >> k % 4 * 4;
  const __half2 pair = __floats2half2_rn(e2m1_value(codes & 15) * ue4m3_value(scale),
                                         e2m1_value(codes >> 4 & 15) * ue4m3_value(scale));
  return reinterpret_cast<const std::uint32_t&>(pair);
}

// 16 rows, as A of mma.sync. ldmatrix takes what lies in this block as it is.
__forceinline__ __device__ void load_rows(std::uint32_t (&word)[4], const Operation& product,
                                          const Patch& patch) {
  const unsigned thread = threadIdx.x % 32;
  if (patch.member != 0 || product.kind == Kind::mxf4nvf4 ||
      (product.kind == Kind::f16_from_lanes && patch.side == 0)) {
#pragma unroll 1
    for (unsigned i = 0; i < 4; ++i) {
      const std::uint32_t next =
          pair_at(product, patch, patch.row + thread / 4 + i % 2 * 8, thread % 4 * 2 + i / 2 * 8);
#pragma unroll
      for (int j = 0; j < 4; ++j) word[j] = j == 3 ? next : word[(j + 1) % 4];
    }
    return;
  }
  const Matrix matrix = matrix_of(product, patch.side);
  const unsigned row = patch.row + thread / 8 % 2 * 8;
  const unsigned k = thread / 16 * 8;
#define KILN_LDMATRIX(modifier, address)                                                      \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" modifier ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(word[0]), "=r"(word[1]), "=r"(word[2]), "=r"(word[3])                   \
               : "r"(address_in(own_rank(), address))                                         \
               : "memory")
  if (matrix.mn_major) {
    KILN_LDMATRIX(".trans", matrix.address(row, k + thread % 8));
  } else {
    KILN_LDMATRIX("", matrix.address(row + thread % 8, k));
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

__forceinline__ __device__ void multiply(const Operation& product, unsigned group) {
  const Instruction instruction{product.instruction, product.kind};
  const unsigned thread = threadIdx.x % 32;
  const unsigned b_rows = instruction.n() / group;
#pragma unroll 1
  for (unsigned patch = 0; patch < group * instruction.n() / 2; ++patch) {
    const unsigned row = patch % 8 * 16;
    const unsigned member = patch / 8 & (group - 1);
    const unsigned column = patch / 8 >> (group - 1) << 4;
    float* const own =
        &block_of_pair(member).cell[row + thread / 4][product.column + column + thread % 4 * 2];
    const auto cell = [&](int i) -> float& {
      return own[i / 2 % 2 * 8 * columns + i / 4 * 8 + i % 2];
    };
    float sums[2][4];
#pragma unroll
    for (int i = 0; i < 8; ++i) sums[i / 4][i % 4] = product.accumulate ? cell(i) : 0;
#pragma unroll 1
    for (unsigned block = 0; block < (product.kind == Kind::mxf4nvf4 ? 4 : 1); ++block) {
      std::uint32_t a[4] = {}, b[4] = {};
#pragma unroll 1
      for (unsigned side = 0; side < 2; ++side) {
        const unsigned holder = side == 0 ? member : column >= b_rows;
        memcpy(a, b, sizeof(a));
        load_rows(b, product,
                  {side, holder, side == 0 ? row : column - holder * b_rows, block, row / 32});
      }
#pragma unroll
      for (int j = 0; j < 2; ++j) {
        product.kind == Kind::i8    ? multiply_bytes(sums[j], a, {b[j], b[j + 2]})
        : instruction.is_bfloat16() ? cuda::ptx::mma_bfloat16(sums[j], a, {b[j], b[j + 2]})
                                    : cuda::ptx::mma(sums[j], a, {b[j], b[j + 2]});
      }
    }
    if (planted(Fault::wrong_product) && patch == 0 && thread == 20) sums[0][0] += 1000;
#pragma unroll
    for (int i = 0; i < 8; ++i) cell(i) = sums[i / 4][i % 4];
  }
}

__forceinline__ __device__ void copy(const Operation& operation) {
#pragma unroll 1
  for (unsigned i = threadIdx.x % 32; i < 4 * lanes; i += 32) {
    const Cell cell{i % lanes, i / lanes};
    block_of_pair(0).cell[cell.lane][operation.column + cell.column] =
        *in_own_block<float>(copied_address(matrix_of(operation, 0), cell));
  }
}

}  // namespace kiln::model
