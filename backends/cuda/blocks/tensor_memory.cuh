#pragma once

// Two accumulators in tensor memory. One warp fills them in turn, while others drain the one
// before. With a `Group` of 2, a warp of the pair's even block fills those of both blocks.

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

inline __device__ void arrive_as_warp(ptx::Barrier& barrier) {
  __syncwarp();
  if (threadIdx.x % warp_size == 0) barrier.arrive();
}

// The rank in its cluster of the block that issues this one's products.
inline __device__ unsigned pair_leader() { return ptx::cluster_rank() & ~1U; }
inline __device__ bool leads_pair() { return ptx::cluster_rank() % 2 == 0; }

// The barrier gets an arrival in each block that this thread's products are for.
template <int Group>
__device__ void commit_to_group(ptx::Barrier& barrier) {
  if constexpr (Group == 1) {
    tcgen05::commit(barrier);
  } else {
    tcgen05::commit_to<2>(barrier, 0b11 << pair_leader());
  }
}

// In shared memory. Each accumulator has half of the columns. The functions are for the warp that
// fills them, and for its twin in a pair.
template <int Columns, int Group = 1>
struct Accumulators {
  static_assert(32 <= Columns && Columns <= 512 && (Columns & (Columns - 1)) == 0);

  ptx::Barrier filled[2], drained[2];
  std::uint32_t address;

  // A pair's blocks must meet between this and `allocate`.
  __device__ void make_barriers(int draining_threads) {
    issue_from_one_lane([&] {
      for (ptx::Barrier& barrier : filled) barrier.init(1);
      for (ptx::Barrier& barrier : drained) barrier.init(Group * draining_threads);
      Group == 1 ? ptx::publish_barriers() : ptx::publish_barriers_to_cluster();
    });
  }

  // Before a barrier of the whole block. This waits while another block holds the memory, so it
  // must come before anything that other blocks wait for.
  __device__ void allocate() {
    tcgen05::allocate<Columns, Group>(&address);
    tcgen05::stop_allocating<Group>();
    tcgen05::fence_before_sync();
  }

  // Once both are drained. A pair's blocks must meet before this too.
  __device__ void deallocate() { tcgen05::deallocate<Columns, Group>(address); }

  __device__ std::uint32_t at(const PipelineState<2>& pipe) const {
    return address + pipe.stage * (Columns / 2);
  }
};

// For every thread of a cluster.
inline __device__ void meet_in_cluster() {
  __syncwarp();
  tcgen05::fence_before_sync();
  ptx::arrive_at_cluster();
  ptx::wait_for_cluster();
  tcgen05::fence_after_sync();
}

template <int Columns, int Group = 1>
class Filler {
 public:
  explicit __device__ Filler(Accumulators<Columns, Group>& both) : both_(both) {}

  // Returns the address of the next accumulator, once it is free.
  __device__ std::uint32_t take() {
    wait_until_drained(state_);
    return both_.at(state_);
  }

  __device__ void pass_on() {
    issue_from_one_lane([&] { commit_to_group<Group>(both_.filled[state_.stage]); });
    state_.advance();
  }

  __device__ void wait_for_both() {
    PipelineState<2> pipe = state_;
    for (int i = 0; i < 2; ++i, pipe.advance()) wait_until_drained(pipe);
  }

 private:
  __device__ void wait_until_drained(const PipelineState<2>& pipe) {
    wait_as_warp(both_.drained[pipe.stage], pipe.parity ^ 1);
  }

  Accumulators<Columns, Group>& both_;
  PipelineState<2> state_;
};

template <int Columns, int Group = 1>
class Drainer {
 public:
  explicit __device__ Drainer(Accumulators<Columns, Group>& both) : both_(both) {}

  // The first of the 32 lanes that this warp can reach.
  static __device__ int first_lane() { return threadIdx.x / warp_size % 4 * warp_size; }

  // Returns the address of those lanes of the next accumulator, once it is filled.
  __device__ std::uint32_t take() {
    wait_as_warp(both_.filled[state_.stage], state_.parity);
    return both_.at(state_) + (first_lane() << 16);
  }

  __device__ void give_back() {
    tcgen05::fence_before_sync();
    ptx::Barrier& drained = both_.drained[state_.stage];
    Group == 1 ? drained.arrive() : drained.arrive_in(pair_leader(), true);
    state_.advance();
  }

 private:
  Accumulators<Columns, Group>& both_;
  PipelineState<2> state_;
};

}  // namespace kiln::cuda::sm100
