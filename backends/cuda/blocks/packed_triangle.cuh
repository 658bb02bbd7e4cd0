#pragma once

// trsm and trmm with a triangle of order up to 128, in a warp's registers and in fp64 whatever the
// type. The warp holds 16 right-hand sides as the rows of its fragments, and so forms x·L⁻ᵀ or
// x·Lᵀ.
//
// The triangle is packed as core matrices, each just as the lanes hold it, row by row. For trsm the
// negated inverse of the one on the diagonal ends each row:
//
//   L₀₀ −L₀₀⁻¹ │ L₁₀ L₁₁ −L₁₁⁻¹ │ L₂₀ L₂₁ L₂₂ −L₂₂⁻¹ │ ⋯

#include <cuda_pipeline_primitives.h>

#include "blocks/fragment_rows.cuh"
#include "blocks/pivot_block.cuh"
#include "blocks/warp_tile.cuh"

namespace kiln::cuda {

using CoreMatrix = Pair<double>[warp_size];

__host__ __device__ constexpr int cores_before(int row) { return row * (row + 3) / 2; }

// A block packs an even number of `rows` in shared memory, by `pack_triangle` or its two halves. A
// lane handles its own pairs, of two rows at a time.

// Starts the copies. The identity stands in for what lies outside the triangle.
template <class T>
__device__ __forceinline__ void fetch_triangle(const Strided<const T, 2>& l, bool unit, int rows,
                                               CoreMatrix* cores) {
#pragma unroll 1
  for (int r = warp_index() * 2; r < rows; r += r % 2 == 0 ? 1 : blockDim.x / warp_size * 2 - 1) {
    const int i = r * core_size + lane_row();
    const int end = i < l.extent[0] ? i + 1 - unit : 0;
    const T* entry = &l(i, lane_column());
    Pair<double>* slot = &cores[cores_before(r)][lane_index()];
#pragma unroll 2
    for (int j = lane_column(); j < (r + 1) * core_size; j += core_size) {
#pragma unroll
      for (int e = 0; e < 2; ++e) {
        T* const to = reinterpret_cast<T*>(slot) + e;
        if (j + e < end) __pipeline_memcpy_async(to, entry + e * l.stride[1], sizeof(T));
        if (j + e >= end) *to = j + e == i;
      }
      entry += core_size * l.stride[1];
      slot += warp_size;
    }
  }
  __pipeline_commit();
}

// Widens floats where they have landed, and for trsm inverts the diagonal.
template <class T>
__device__ __forceinline__ void finish_triangle(bool inverts, int rows, CoreMatrix* cores) {
  __pipeline_wait_prior(0);
#pragma unroll 1
  for (int r = warp_index() * 2; r < rows; r += blockDim.x / warp_size * 2) {
    const auto own = [&](int h, int k) -> Pair<double>& {
      return cores[cores_before(r + h) + k][lane_index()];
    };
    if constexpr (sizeof(T) == 4) {
#pragma unroll 2
      for (int k = 0; k <= r + 1; ++k) {
        Pair<float> landed[2];
#pragma unroll
        for (int h = 0; h < 2; ++h)
          landed[h] = load_pack<2>(reinterpret_cast<const float*>(&own(h, k)));
        asm volatile("" ::: "memory");  // The same bytes are read as floats and written as doubles.
#pragma unroll
        for (int h = 0; h < 2; ++h) own(h, k) = pair_as<double>(landed[h]);
      }
    }
    if (!inverts) continue;
    const PivotBlock<T> pivots[] = {PivotBlock<T>(own(0, r)), PivotBlock<T>(own(1, r + 1))};
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      own(h, r + h) = pivots[h].triangle;
      own(h, r + h + 1) = pivots[h].minus_inverse;
    }
  }
}

template <class T>
__device__ __forceinline__ void pack_triangle(const Strided<const T, 2>& l, bool unit, bool inverts,
                                              int rows, CoreMatrix* cores) {
  fetch_triangle(l, unit, rows, cores);
  finish_triangle<T>(inverts, rows, cores);
  __syncthreads();
}

// An operand's registers lie in another order than a result's. After this addition the assembler
// keeps them so, where it would otherwise copy them for every product.
inline __device__ Fragment<double> in_operand_order(const Fragment<double>& x) {
#if __CUDA_ARCH__ >= 900
  return plus(x, Fragment<double>{});
#else
  return x;  // The instruction for 8.0 takes single numbers.
#endif
}

// −Σₖ x(k)·L(row, k)ᵀ over k < count. Two sums keep the tensor cores busy and the errors small.
template <int Rows>
__device__ __forceinline__ Fragment<double> minus_row_product(const Fragment<double> (&x)[Rows],
                                                              const CoreMatrix* row, int count) {
  Fragment<double> sum[2] = {};
#pragma unroll
  for (int k = 0; k < Rows; ++k) {
    if (k < count) sum[k % 2] = minus_product(sum[k % 2], x[k], row[k][lane_index()]);
  }
  return count > 1 ? plus(sum[0], sum[1]) : sum[0];
}

// The same in sums of 16 terms, which GEMM's accuracy rule needs of doubles.
template <int Rows>
__device__ __forceinline__ Fragment<double> minus_row_product_in_runs(
    const Fragment<double> (&x)[Rows], const CoreMatrix* row, int count) {
  Fragment<double> total{};
#pragma unroll
  for (int k = 0; k < Rows; k += 2) {
    if (k >= count) break;
    Fragment<double> run = minus_product({}, x[k], row[k][lane_index()]);
    if (k + 1 < count) run = minus_product(run, x[k + 1], row[k + 1][lane_index()]);
    total = k == 0 ? run : plus(total, run);
  }
  return total;
}

// These two finish the fragments from `First` to `End`, but not from `live` on. `cores` start at
// row `First`.

// The fragments before are solved.
template <class T, int First, int End, int Rows>
__device__ __forceinline__ void solve_rows(Fragment<double> (&x)[Rows], const CoreMatrix* cores,
                                           int live = Rows) {
#pragma unroll
  for (int r = First; r < End; ++r) {
    if (r >= live) continue;
    const CoreMatrix* const row = cores + cores_before(r) - cores_before(First);
    const PivotBlock<T> pivots(row[r][lane_index()], row[r + 1][lane_index()]);
    x[r] = in_operand_order(pivots.solve(r == 0 ? x[r] : plus(x[r], minus_row_product(x, row, r))));
    ptx::hold_back_loads();
  }
}

// The fragments before are not multiplied yet. The result is negated.
template <class T, int First, int End, int Rows>
__device__ __forceinline__ void multiply_rows(Fragment<double> (&x)[Rows], const CoreMatrix* cores,
                                              int live = Rows) {
#pragma unroll
  for (int r = End - 1; r >= First; --r) {
    const CoreMatrix* const row = cores + cores_before(r) - cores_before(First);
    if (r < live)
      x[r] = sizeof(T) == 8 ? minus_row_product_in_runs(x, row, r + 1)
                            : minus_row_product(x, row, r + 1);
    ptx::hold_back_loads();
  }
}

}  // namespace kiln::cuda
