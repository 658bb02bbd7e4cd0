#pragma once

#include "ptx/mbarrier.cuh"

namespace kiln::cuda::ptx {

// Waits for the end of a barrier's phase with this parity. A fresh barrier has just ended phase 1.
inline __device__ void wait_for_phase(std::uint64_t* barrier, std::uint32_t parity) {
#if __CUDA_ARCH__ >= 900
  while (!has_phase_ended<true>(barrier, parity)) {
  }
#else
  while (!has_phase_ended<false>(barrier, parity)) __nanosleep(32);
#endif
}

}  // namespace kiln::cuda::ptx
