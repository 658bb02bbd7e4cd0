#pragma once

// Two accumulators in tensor memory. One warp fills them in turn, while others drain the one
// before.

#include "blocks/pipeline_state.cuh"
#include "ptx/roles.cuh"
#include "ptx/tcgen05.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda::sm100 {

namespace tcgen05 = ptx::tcgen05;

// Returns with the warp together, and with its later accesses to tensor memory ordered after.
inline __device__ void wait_as_warp(ptx::Barrier& barrier, std::uint32_t parity) {
  barrier.wait(parity);
  __syncwarp();
  tcgen05::fence_after_sync();
}

// Each of a warp's calls picks the same lane, as `tcgen05::commit` needs.
template <class Issue>
__device__ void issue_from_one_lane(const Issue& issue) {
  if (ptx::elect()) issue();
  __syncwarp();
}

// In shared memory. Each accumulator has half of the columns.
template <int Columns>
struct Accumulators {
  static_assert(32 <= Columns && Columns <= 512 && (Columns & (Columns - 1)) == 0);

  ptx::Barrier filled[2], drained[2];
  std::uint32_t address;

  // For the warp that fills them, before a barrier of the whole block. This waits while another
  // block holds the memory, so it must come before anything that other blocks wait for.
  __device__ void open(int draining_threads) {
    issue_from_one_lane([&] {
      for (ptx::Barrier& barrier : filled) barrier.init(1);
      for (ptx::Barrier& barrier : drained) barrier.init(draining_threads);
      ptx::publish_barriers();
    });
    tcgen05::allocate<Columns>(&address);
    tcgen05::stop_allocating();
    tcgen05::fence_before_sync();
  }

  __device__ std::uint32_t at(const PipelineState<2>& pipe) const {
    return address + pipe.stage * (Columns / 2);
  }
};

template <int Columns>
class Filler {
 public:
  explicit __device__ Filler(Accumulators<Columns>& both) : both_(both) {}

  // Returns the address of the next accumulator, once it is free.
  __device__ std::uint32_t take() {
    wait_until_drained(state_);
    return both_.at(state_);
  }

  __device__ void pass_on() {
    issue_from_one_lane([&] { tcgen05::commit(both_.filled[state_.stage]); });
    state_.advance();
  }

  __device__ void wait_for_both() {
    PipelineState<2> pipe = state_;
    for (int i = 0; i < 2; ++i, pipe.advance()) wait_until_drained(pipe);
  }

  __device__ void close() {
    wait_for_both();
    tcgen05::deallocate<Columns>(both_.address);
  }

 private:
  __device__ void wait_until_drained(const PipelineState<2>& pipe) {
    wait_as_warp(both_.drained[pipe.stage], pipe.parity ^ 1);
  }

  Accumulators<Columns>& both_;
  PipelineState<2> state_;
};

template <int Columns>
class Drainer {
 public:
  explicit __device__ Drainer(Accumulators<Columns>& both) : both_(both) {}

  // The first of the 32 lanes that this warp can reach.
  static __device__ int first_lane() { return threadIdx.x / warp_size % 4 * warp_size; }

  // Returns the address of those lanes of the next accumulator, once it is filled.
  __device__ std::uint32_t take() {
    wait_as_warp(both_.filled[state_.stage], state_.parity);
    return both_.at(state_) + (first_lane() << 16);
  }

  __device__ void give_back() {
    tcgen05::fence_before_sync();
    both_.drained[state_.stage].arrive();
    state_.advance();
  }

 private:
  Accumulators<Columns>& both_;
  PipelineState<2> state_;
};

}  // namespace kiln::cuda::sm100
