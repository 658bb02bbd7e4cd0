#pragma once

// A slab is 32 rows by 8 columns of each of 16 batch-fastest matrices, in shared memory. Its
// entries lie as the lanes of mma.sync hold them: lane 4g + t has columns 2t and 2t + 1 of every
// eighth row from g.

#include "batched_gemm/kernels.hpp"
#include "blocks/fragment.cuh"

namespace kiln::cuda::batched_gemm {

// Part of some matrices of a batch.
struct Window {
  int matrix, row, column;
  int rows, columns;
};

template <class T>
struct Slab {
  static constexpr int pack = 16 / sizeof(T);
  static constexpr int packs = slab_matrices / pack;

  // An entry's packs are swizzled, but stay together. If they lay apart, cp.async would ask L2 for
  // each of them separately.
  Pack<T, pack> entries[strip_rows * slab_depth][packs];

  // Entry (row + g, 2t + odd) of a matrix, for lane 4g + t. The row is even.
  template <class Self>
  static __device__ auto* at(Self& slab, int matrix, int row, int odd, int lane) {
    auto& entry = slab.entries[(odd * strip_rows + row) * 4 + lane];
    return &entry[matrix / pack ^ lane * packs / 8 % packs].at[matrix % pack];
  }

  // Calls `visit(entry, slot, is_inside)` for a thread's share of 8 columns of a window. It takes
  // `Width` matrices at a time, and its neighbours the others of the same entry. Rows and matrices
  // outside the window are passed over, and columns are not.
  template <int Width, int Threads, class U, class Visit>
  __device__ __forceinline__ void sweep(const Strided<U, 3>& x, const Window& w, unsigned rank,
                                        const Visit& visit) {
    constexpr int step = Threads / (slab_matrices / Width) / 4;
    const int matrix = rank % (slab_matrices / Width) * Width;
    const int lane = rank / (slab_matrices / Width);
    const int rows = w.matrix + matrix < x.extent[0] ? w.rows - lane / 4 : 0;
    U* entry = &x(w.matrix + matrix, w.row + lane / 4, w.column + lane % 4 * 2);
    __builtin_assume(__isGlobal(entry));
#pragma unroll
    for (int row = 0; row < strip_rows; row += step, entry += step * x.stride[1]) {
      if (row >= rows) break;
#pragma unroll
      for (int odd = 0; odd < 2; ++odd) {
        visit(entry + odd * x.stride[2], at(*this, matrix, row, odd, lane),
              lane % 4 * 2 + odd < w.columns);
      }
    }
  }
};

}  // namespace kiln::cuda::batched_gemm
