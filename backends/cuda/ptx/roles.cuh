#pragma once

// For blocks whose warps play different roles.

namespace kiln::cuda::ptx {

// Barriers 1 to 15, each for as many threads as its callers say. `arrive` counts without waiting.
inline __device__ void sync(int barrier, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

inline __device__ void arrive(int barrier, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

// Whole warpgroups pass registers to each other (sm_90a and sm_100a).
template <int Registers>
__device__ void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers>
__device__ void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

}  // namespace kiln::cuda::ptx
