#pragma once

// Bulk and tensor copies into shared memory, and the barriers that they complete on (sm_90 and
// later).

#include <cuda.h>

#include <cstdint>
#include <cuda/ptx>

namespace kiln::cuda::ptx {

namespace isa = ::cuda::ptx;

class Barrier {
 public:
  __device__ void init(std::uint32_t arrivals) { isa::mbarrier_init(&state_, arrivals); }
  __device__ void arrive() { isa::mbarrier_arrive(&state_); }
  __device__ void arrive(std::uint32_t count) { isa::mbarrier_arrive(&state_, count); }

  __device__ void arrive_expecting(std::uint32_t bytes) {
    isa::mbarrier_arrive_expect_tx(isa::sem_release, isa::scope_cta, isa::space_shared, &state_,
                                   bytes);
  }

  // Waits for the end of the phase with this parity. A fresh barrier has just ended phase 1.
  __device__ void wait(std::uint32_t parity) {
    while (!isa::mbarrier_try_wait_parity(&state_, parity)) {
    }
  }

  __device__ void load_box(void* to, const CUtensorMap& map, int k, int row) {
    const std::int32_t corner[] = {k, row};
    isa::cp_async_bulk_tensor(isa::space_cluster, isa::space_global, to, &map, corner, &state_);
  }

  // Addresses and the size are multiples of 16.
  __device__ void load_bytes(void* to, const void* from, std::uint32_t bytes) {
    isa::cp_async_bulk(isa::space_cluster, isa::space_global, to, from, bytes, &state_);
  }

 private:
  std::uint64_t state_;
};

// Makes initialised barriers visible to the copy engine.
inline __device__ void publish_barriers() { isa::fence_proxy_async(); }

// Makes ordinary stores to global memory, once this thread has acquired them, visible to its
// copies.
inline __device__ void fence_before_copy() { isa::fence_proxy_async(isa::space_global); }

}  // namespace kiln::cuda::ptx
