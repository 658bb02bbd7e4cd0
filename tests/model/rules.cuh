#pragma once

// How the model stops a kernel that breaks a rule. Its larger functions are called and not inlined,
// or the kernels would take many minutes to compile. ptxas then ignores their setmaxnreg.

#include <cuda_runtime.h>

#include "model/state.hpp"

namespace kiln::model {

inline constexpr unsigned whole_warp = 0xFFFFFFFF;

static __constant__ Settings settings;
[[maybe_unused]] static const bool is_added = add_kernel_file(
    [](const Settings& given) { return cudaMemcpyToSymbol(settings, &given, sizeof(given)); });

__forceinline__ __device__ bool planted(Fault fault) { return settings.fault == fault; }

static __noinline__ __device__ void complain(const char* rule) {
  // The first thread to get here complains, and its trap ends the others.
  while (atomicExch(&settings.card->status.stopping, 1) != 0) __nanosleep(1000);
  Complaint& complaint = *settings.complaint;
  complaint.block = blockIdx.x;
  complaint.thread = threadIdx.x;
#pragma unroll 1
  for (unsigned i = 0; i + 1 < sizeof(complaint.rule) && rule[i] != 0; ++i)
    complaint.rule[i] = rule[i];
  __threadfence_system();
  __trap();
}

__forceinline__ __device__ void require(bool holds, const char* rule) {
  if (!holds) complain(rule);
}

// For the instructions that are `.sync.aligned`.
__forceinline__ __device__ void require_whole_warp(unsigned operand) {
  __syncwarp();
  require(__activemask() == whole_warp, "part of a warp executes an instruction for a whole one");
  require(__match_any_sync(whole_warp, operand) == whole_warp, "a warp's operands differ");
}

// Ends a wait during which no product on the card completes for about a second. It counts naps and
// not time, because other processes may have turns on the device.
class Watchdog {
 public:
  __forceinline__ __device__ void nap(const char* rule) {
    __nanosleep(256);
    if (++naps_ % (1 << 20) != 0) return;
    const unsigned progress = atomicAdd(&settings.card->status.progress, 0);
    require(progress != seen_, rule);
    seen_ = progress;
  }

 private:
  unsigned naps_ = 0, seen_ = ~0U;
};

}  // namespace kiln::model
