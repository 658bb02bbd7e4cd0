#pragma once

#include <cstdint>

namespace kiln::cuda::ptx {

// For lane 0. Adds 1 to a counter in global memory and returns it as it was. The warp goes on until
// the result is used: the lane's number hides that the address is uniform, or else the assembler
// would share one atomic among the lanes, and wait to hand out its result.
inline __device__ std::uint64_t take_ticket(std::uint64_t* counter) {
  std::uint64_t before = 0;
  asm volatile(
      "{ .reg .u32 lane; .reg .u64 at; mov.u32 lane, %%laneid; mad.wide.u32 at, lane, 8, %1;"
      "  atom.relaxed.gpu.global.add.u64 %0, [at], 1; }"
      : "=l"(before)
      : "l"(__cvta_generic_to_global(counter)));
  return before;
}

}  // namespace kiln::cuda::ptx
