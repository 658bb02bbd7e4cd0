#pragma once

// The ring without a producer warp, for devices whose warps cannot pass registers to each other:
// a ninth warp would cost the consumers a third of theirs. They fill it themselves, by cp.async, as
// they take its stages. It is as deep as the device's shared memory allows.

#include "blocks/tile_product/ring.cuh"
#include "ptx/async_copy.cuh"

namespace kiln::cuda {

inline constexpr int most_copy_stages = 4;

// It comes last in shared memory, because its stages follow it.
template <class Feed, int ChunkBytes>
struct alignas(128) CopyRing {
  static constexpr int stage_bytes = 2 * ChunkBytes;

  Feed feed;  // Of the present task. The consumers have no registers for it.
  int stages;
  ptx::Barrier full[most_copy_stages], empty[most_copy_stages];

  __device__ void init(int its_stages) {
    stages = its_stages;
    for (ptx::Barrier& barrier : full) barrier.init(consumer_threads);
    for (ptx::Barrier& barrier : empty) barrier.init(consumer_threads);
  }

  __device__ char* data(int stage) {
    return reinterpret_cast<char*>(this + 1) + stage * stage_bytes;
  }
};

// For a kernel's shared memory that ends with such a `ring`.
template <class Shared>
struct CopyRingSize {
  static constexpr int stage_bytes = decltype(Shared::ring)::stage_bytes;
  static_assert(sizeof(Shared) + 2 * stage_bytes <= least_shared_bytes);

  int stages;

  explicit CopyRingSize(const Device& device)
      : stages(std::min<int>(most_copy_stages,
                             (shared_limit(device) - sizeof(Shared)) / stage_bytes)) {}

  std::size_t bytes() const { return sizeof(Shared) + stages * stage_bytes; }
};

// A thread's place in that ring. All the consumer threads take every stage, and release it before
// they take the next. No warp waits for another but at the stages' barriers.
template <class Feed, int ChunkBytes>
class CopyCursor {
 public:
  explicit __device__ CopyCursor(CopyRing<Feed, ChunkBytes>& ring) : ring_(ring) {}

  // Begins a task, once the block has met after the ring's `feed` was written.
  __device__ __forceinline__ void start() {
    ready_ = Feed::waits ? 0 : ring_.feed.count;
    filled_ = taken_ = 0;
    fill_until(ahead(), 0);
  }

  __device__ __forceinline__ char* take() {
    fill_until(taken_ + 1 + ahead(), taken_ + 1);
    const Place place = place_of(0);
    wait(ring_.full[place.stage], place.parity);
    return ring_.data(place.stage);
  }

  __device__ void release() {
    ring_.empty[place_of(0).stage].arrive();
    ++taken_;
    position_ = position_ + 1 == 2 * ring_.stages ? 0 : position_ + 1;
  }

 private:
  struct Place {
    int stage;
    unsigned parity;
  };

  // Of a stage that is this far ahead of the one being read.
  __device__ Place place_of(int later) const {
    const int stages = ring_.stages;
    const int at = position_ + later - (position_ + later < 2 * stages ? 0 : 2 * stages);
    return at < stages ? Place{at, 0} : Place{at - stages, 1};
  }

  // The vote tells the assembler that the warp stays together.
  static __device__ void wait(ptx::Barrier& barrier, unsigned parity) {
    while (!__all_sync(all_lanes, barrier.has_ended(parity))) {
    }
  }

  // A stage to spare lets the warps drift apart, so that one's copies hide behind another's
  // products.
  __device__ int ahead() const { return max(1, ring_.stages - 2); }

  // Waits only for the data of the stages before `needed`.
  __device__ __forceinline__ void fill_until(int end, int needed) {
    end = min(end, ring_.feed.count);
#pragma unroll 1
    for (bool has_polled = false; filled_ < end;) {
      if (Feed::waits && ready_ <= filled_) {
        if (has_polled && filled_ >= needed) return;
        ready_ = __shfl_sync(all_lanes, ring_.feed.poll(filled_), 0);
        has_polled = true;
      } else {
        fill(ring_.feed.copy(filled_), place_of(filled_ - taken_));
        ++filled_;
      }
    }
  }

  __device__ __forceinline__ void fill(const StageCopy& copy, const Place& place) {
    constexpr int unit = 16;
    constexpr int round = consumer_threads * unit;
    const int own = threadIdx.x * unit;
    wait(ring_.empty[place.stage], place.parity ^ 1);
    const unsigned to = ptx::shared_address(ring_.data(place.stage)) + own;
    if (copy.second != nullptr) {
#pragma unroll
      for (int at = 0; at < ChunkBytes; at += round) {
        ptx::copy_async_unit(to + at, copy.first + own + at);
        ptx::copy_async_unit(to + ChunkBytes + at, copy.second + own + at);
      }
    } else {
#pragma unroll 1
      for (int at = 0; at < copy.bytes - own; at += round)
        ptx::copy_async_unit(to + at, copy.first + own + at);
    }
    ring_.full[place.stage].arrive_after_copies();
  }

  CopyRing<Feed, ChunkBytes>& ring_;
  int position_ = 0;                        // In two laps of the ring.
  int ready_ = 0, filled_ = 0, taken_ = 0;  // Of the task's stages.
};

}  // namespace kiln::cuda
