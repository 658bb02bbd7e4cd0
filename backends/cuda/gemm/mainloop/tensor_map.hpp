#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <kiln/cuda/shapes.hpp>

namespace kiln::cuda {

// A 16-bit matrix as TMA sees it: lines of contiguous elements.
struct PitchedMatrix {
  const void* data;
  Index lines, length, pitch_bytes;

  Index span_bytes() const { return (lines - 1) * pitch_bytes + 2 * length; }
};

// For boxes of 64 elements by `box_lines`, with the 128-byte swizzle. Past the matrix's edges, a
// load gives zeros. A store stops there too, but only at the end of a unit of 16 bytes.
cudaError_t make_tensor_map(CUtensorMap& map, const PitchedMatrix& matrix, int box_lines,
                            CUtensorMapL2promotion promotion, int capability);

// Drivers for compute capabilities 10.x to 12.x set bit 85 in the map of a tensor that is not dense
// and spans under 128 KiB, and the card then faults now and then. This clears it whatever the
// driver, as it should be for any tensor that small. CUTLASS, Triton and CCCL clear the same bit.
void mend_tensor_map(CUtensorMap& map, const PitchedMatrix& matrix, int capability);

}  // namespace kiln::cuda
