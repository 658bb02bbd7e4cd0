#pragma once

// trsm and trmm with a triangle of order 128 in fp32's own arithmetic, for devices whose fp64 may
// be slow. As in packed_triangle.cuh, a warp holds 16 right-hand sides as the rows of its
// fragments. A step gives every lane its two rows of one fragment, and then moves the fragments
// round by one place, so that the loop is not unrolled.
//
// The triangle is packed as core matrices, column by column from the diagonal down. For trsm, the
// diagonal holds reciprocals.

#include "blocks/fragment_rows.cuh"
#include "blocks/tile_product/contract.cuh"

namespace kiln::cuda {

class FloatTriangle {
 public:
  static constexpr int bytes =
      triangle_number(tile_fragments) * core_size * core_size * sizeof(float);

  // For a block. The identity stands in for what lies outside the triangle.
  static __device__ void pack(const Strided<const float, 2>& l, bool unit, bool inverts,
                              char* packed) {
    const bool by_rows = llabs(l.stride[1]) <= llabs(l.stride[0]);
#pragma unroll 8
    for (int at = threadIdx.x; at < tile_entries; at += consumer_threads) {
      const int i = by_rows ? at / tile_size : at % tile_size;
      const int j = by_rows ? at % tile_size : at / tile_size;
      if (j / core_size > i / core_size) continue;
      const float entry = i < l.extent[0] && j <= i - unit ? l(i, j) : i == j;
      Core& core = reinterpret_cast<Core*>(
          packed)[column_start(j / core_size) + i / core_size - j / core_size];
      core[i % 2][j % core_size / 4][i % core_size / 2].at[j % 4] =
          inverts && i == j ? 1 / entry : entry;
    }
  }

  explicit __device__ FloatTriangle(const char* packed)
      : cores_(reinterpret_cast<const Core*>(packed)) {}

  // x ← x·L⁻ᵀ
  __device__ __forceinline__ void solve(Fragment<float> (&x)[tile_fragments]) const {
#pragma unroll 1
    for (int k = 0; k < tile_fragments; ++k) {
      const Core* const column = cores_ + column_start(k);
      WholeRows rows(x[0]);
      const Fragment<float> solved = rows.substitute(column[0]);
#pragma unroll
      for (int b = 1; b < tile_fragments; ++b)
        x[b - 1] = k + b < tile_fragments ? plus(x[b], rows.minus_product(column[b])) : x[b];
      x[tile_fragments - 1] = solved;
    }
  }

  // x ← −x·Lᵀ
  __device__ __forceinline__ void multiply(Fragment<float> (&x)[tile_fragments]) const {
#pragma unroll 1
    for (int k = tile_fragments - 1; k >= 0; --k) {
      const Core* const column = cores_ + column_start(k);
      const WholeRows rows(x[tile_fragments - 1]);
#pragma unroll
      for (int b = tile_fragments - 1; b > 0; --b)
        x[b] = k + b < tile_fragments ? plus(x[b - 1], rows.minus_product(column[b])) : x[b - 1];
      x[0] = rows.minus_product(column[0]);
    }
  }

 private:
  // As (row % 2, column / 4, row / 2), so that a warp reads it without bank conflicts.
  using Core = Pack<float, 4>[2][2][core_size / 2];

  static __device__ int column_start(int k) { return k * (2 * tile_fragments + 1 - k) / 2; }

  // All of a fragment's columns, in the lane's two rows.
  class WholeRows {
   public:
    explicit __device__ WholeRows(const Fragment<float>& x) {
#pragma unroll
      for (int at = 0; at < 2 * core_size; ++at)
        x_[at % 2][at / 2] = __shfl_sync(all_lanes, x.core[at % 2].at[at / 2 % 2], at / 4, 4);
    }

    // The four lanes of a row do the same work, and each returns its share.
    __device__ __forceinline__ Fragment<float> substitute(const Core& l) {
      Fragment<float> own{};
#pragma unroll
      for (int i = 0; i < core_size; ++i) {
        const Pack<float, 4> row[] = {l[i % 2][0][i / 2], l[i % 2][1][i / 2]};
#pragma unroll
        for (int h = 0; h < 2; ++h) {
#pragma unroll
          for (int j = 0; j < i; ++j) x_[h][i] = fmaf(-x_[h][j], row[j / 4].at[j % 4], x_[h][i]);
          x_[h][i] *= row[i / 4].at[i % 4];
          if (lane_column() == i - i % 2) own.core[h].at[i % 2] = x_[h][i];
        }
      }
      return own;
    }

    // −x·lᵀ
    __device__ __forceinline__ Fragment<float> minus_product(const Core& l) const {
      Fragment<float> sum{};
#pragma unroll
      for (int part = 0; part < 4; ++part) {
        const Pack<float, 4> row = l[part % 2][part / 2][threadIdx.x % 4];
#pragma unroll
        for (int at = 0; at < 8; ++at) {
          float& entry = sum.core[at % 2].at[part % 2];
          entry = fmaf(-x_[at % 2][part / 2 * 4 + at / 2], row.at[at / 2], entry);
        }
      }
      return sum;
    }

   private:
    float x_[2][core_size];
  };

  const Core* cores_;
};

}  // namespace kiln::cuda
