#pragma once

#include "blocks/sizes.hpp"
#include "ptx/load.cuh"

namespace kiln::cuda {

// `Threads` neighbouring threads bring a tile into L2, if it has contiguous lines.
template <int Threads, class U>
__device__ void prefetch_tile(Strided<U, 2> tile) {
  constexpr int line = cache_line / sizeof(U);
  if (llabs(tile.stride[1]) > llabs(tile.stride[0])) tile = transposed(tile);
  if (llabs(tile.stride[1]) != 1) return;
  const auto last = static_cast<int>(tile.extent[1]) - 1;
#pragma unroll 1
  for (int i = threadIdx.x % Threads / 2; i < tile.extent[0]; i += Threads / 2) {
    const U* const lowest = &tile(i, tile.stride[1] < 0 ? last : 0);
#pragma unroll 1
    for (int j = threadIdx.x % 2 * line; j <= last; j += 2 * line) ptx::prefetch_line(lowest + j);
  }
}

}  // namespace kiln::cuda
