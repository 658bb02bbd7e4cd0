#pragma once

// A 16-bit output leaves by TMA in boxes of 64 by 64, which are staged in shared memory.

#include "gemm/mainloop/arguments.hpp"
#include "ptx/matrix.cuh"
#include "ptx/tma.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda::gemm {

// A warp writes rows 16·`part` to 16·`part` + 15 of the box at `address`, from its fragments.
inline __device__ void stage_in_box(const Destination& out, const std::uint32_t (&pairs)[4][4],
                                    std::uint32_t address, int part) {
  const int lane = threadIdx.x % warp_size;
  const int down = part * 2 + lane / 8 % 2;
  const auto in_layout = [&](bool transposed) {
#pragma unroll
    for (int quarter = 0; quarter < 4; ++quarter) {
      const int along = 2 * quarter + lane / 16;
      const int line = 8 * (transposed ? along : down) + lane % 8;
      const int unit = (transposed ? down : along) ^ lane % 8;
      ptx::store_core_matrices(address + line * line_bytes + 16 * unit, pairs[quarter], transposed);
    }
  };
  out.transposed ? in_layout(true) : in_layout(false);
}

inline __device__ ptx::Box output_box(const GemmArguments& g, int row, int column) {
  const bool transposed = g.out.transposed;
  return {&g.out_map, transposed ? row : column, transposed ? column : row};
}

}  // namespace kiln::cuda::gemm
