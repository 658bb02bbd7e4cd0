#pragma once

// A wait at a real barrier, during which the model's products complete.

#include "model/queue.cuh"

namespace kiln::cuda::ptx {

__forceinline__ __device__ void wait_for_phase(std::uint64_t* barrier, std::uint32_t parity) {
  using namespace model;
  constexpr int naps_for_a_copy = 16;
  auto* const block = own_block();
  require(block == nullptr || !block->has_accessed[threadIdx.x],
          "a load or store is not followed by fence::before_thread_sync");
  const bool completes = block != nullptr && block->warp == threadIdx.x / 32;
  Watchdog watchdog;
  for (unsigned naps = 1;; ++naps) {
    const bool over = has_phase_ended<false>(barrier, parity);
    if (completes ? __all_sync(whole_warp, over) : over) break;
    if (completes && naps % naps_for_a_copy == 0) complete_up_to_a_commit(*block);
    watchdog.nap("a wait at a barrier never ends");
  }
  if (own_block() == nullptr) return;
  lag_if_odd(*block);
  block->has_waited[threadIdx.x] = true;
  unawaited(*block, shared_address(barrier)) = false;
}

}  // namespace kiln::cuda::ptx
