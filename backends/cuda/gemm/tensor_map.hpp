#pragma once

#include <cuda.h>

#include <kiln/cuda/gemm.hpp>

namespace kiln::cuda {

// A 16-bit matrix as TMA sees it: lines of contiguous elements.
struct LinedMatrix {
  const void* data;
  Index lines, length, pitch_bytes;
};

// For boxes of 64 elements by `box_lines`, with the 128-byte swizzle. Past the matrix's edges, a
// load gives zeros. A store stops there too, but only at the end of a piece of 16 bytes.
cudaError_t make_tensor_map(CUtensorMap& map, const LinedMatrix& matrix, int box_lines,
                            CUtensorMapL2promotion promotion);

}  // namespace kiln::cuda
