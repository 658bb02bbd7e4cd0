#pragma once

#include <cuda.h>

#include <kiln/cuda/gemm.hpp>

namespace kiln::cuda {

struct TensorBox {
  int rows, k;
};

// Describes a 16-bit (rows, k) operand to TMA, with the 128-byte swizzle and zeros past its edges.
cudaError_t make_tensor_map(CUtensorMap& map, const void* data, Index rows, Index k,
                            Index row_bytes, TensorBox box);

}  // namespace kiln::cuda
