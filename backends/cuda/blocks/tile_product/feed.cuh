#pragma once

// What a task passes through the ring, told so that a producer thread or the consumers themselves
// can copy it. A `Feed` has:
//
//   waits      whether other blocks are still writing some of it
//   count      how many stages it fills
//   copy(i)    the `StageCopy` of one
//   poll(i)    how many of them are ready, if stage i is. Otherwise i or fewer.

#include "ptx/tma.cuh"

namespace kiln::cuda {

// `bytes` from `first` go to the start of a stage, and as many from `second` to its upper half
// unless that is null.
struct StageCopy {
  const char *first, *second;
  int bytes;
};

// The chunks of two rows of packed tiles, or of the first alone.
template <int ChunkBytes>
struct ChunkFeed {
  static constexpr bool waits = false;
  // Stages that are no chunks, and those of them that go first.
  static constexpr int parts = 0, before = 0;

  const char *a, *b;
  int count;

  __device__ StageCopy copy(int i) const {
    const std::size_t at = std::size_t{ChunkBytes} * static_cast<unsigned>(i);
    return {a + at, b == nullptr ? nullptr : b + at, ChunkBytes};
  }
  __device__ int poll(int /*i*/) const { return count; }
};

// For a producer thread: fills the stages before `end`.
template <class Product, class Stages, class Feed>
__device__ __forceinline__ void fill_stages(Stages& ring, const Feed& feed, int end) {
  int ready = Feed::waits ? 0 : end;
#pragma unroll 1
  for (int i = 0; i < end; ++i) {
    const StageCopy copy = feed.copy(i);
    if (ready <= i) {
      while (ready <= i) ready = feed.poll(i);
      ptx::fence_before_copy();
    }
    if constexpr (Product::group == 2) {
      if (copy.second != nullptr) {
        ring.template fill_with_half<Product::column_bytes / 2>(copy, ptx::cluster_rank());
        continue;
      }
    }
    ring.fill(copy);
  }
}

}  // namespace kiln::cuda
