#pragma once

// The tree of base/pairwise.hpp across a warp's lanes.

#include "runtime/kernel.cuh"

namespace kiln::cuda::segmented {

inline constexpr int lane_levels = 5;

inline __device__ int lane() { return threadIdx.x % warp_size; }

// Over each aligned group of `lanes`, a power of two. It is the whole warp if that is smaller.
template <class Acc>
class LaneTree {
 public:
  __device__ explicit LaneTree(Acc value, int lanes = warp_size) : sum_(value) {
#pragma unroll
    for (int level = 0; level < lane_levels; ++level) {
      left_[level] = 0;
      if (1 << level >= lanes) continue;
      const Acc other = __shfl_xor_sync(all_lanes, sum_, 1 << level);
      if ((threadIdx.x >> level & 1) != 0) left_[level] = other;
      sum_ += other;
    }
  }

  __device__ Acc sum() const { return sum_; }

  // The prefix before this lane, given that before its group.
  __device__ Acc before(Acc carry) const {
#pragma unroll
    for (int level = lane_levels - 1; level >= 0; --level) carry += left_[level];
    return carry;
  }

 private:
  Acc sum_;
  Acc left_[lane_levels];  // The subtrees to the left of this lane's way to the root, or zeros.
};

}  // namespace kiln::cuda::segmented
