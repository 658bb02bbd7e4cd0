#pragma once

// Warp specialisation: named barriers, elect.sync and setmaxnreg.

namespace kiln::cuda::ptx {

// Barriers 1 to 15, each for as many threads as its callers say. `arrive` counts without waiting.
inline __device__ void sync(int barrier, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

// For a barrier at which warps wait in several places of the code, which `sync` does not allow.
inline __device__ void sync_unaligned(int barrier, int threads) {
  asm volatile("barrier.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

inline __device__ void arrive(int barrier, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

// The assembler moves an arrival down past any arithmetic that follows it, however long, but moves
// nothing across a performance monitor's event.
inline __device__ void arrive_at_once(int barrier, int threads) {
  arrive(barrier, threads);
  asm volatile("pmevent 1;" ::: "memory");
}

// True in one lane of a warp. Unlike a test of the lane's number, it lets the compiler keep what
// follows in uniform registers (sm_90 and later).
inline __device__ bool elect() {
  int elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xFFFFFFFF; selp.b32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected != 0;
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
