#pragma once

// The order in which blocks take the tiles of a batch's c.

#include "batched_gemm/kernels.hpp"
#include "blocks/tile_product/tasks.cuh"

namespace kiln::cuda::batched_gemm {

struct TileOrder {
  int matrices, down, across;

  __host__ __device__ unsigned count() const {
    return static_cast<unsigned>(matrices) * down * across;
  }

  // They go across bands of rows, so that the blocks at work share few enough operands for L2.
  __device__ TileTask task(unsigned number) const {
    constexpr int band = 12;
    const int own = number % (down * across);
    const int top = own / (band * across) * band;
    const int height = min(band, down - top);
    const int within = own - top * across;
    return {static_cast<int>(number / (down * across)), top + within % height, within / height};
  }
};

}  // namespace kiln::cuda::batched_gemm
