#pragma once

// Stages of shared memory that producers fill by asynchronous copies and the consumer warps read in
// turn.

#include "blocks/pipeline_state.cuh"
#include "blocks/sizes.hpp"
#include "blocks/tile_product/feed.cuh"
#include "blocks/warp_tile.cuh"

namespace kiln::cuda {

inline constexpr int consumer_threads = tile_warps * warp_size;

// A stage holds a chunk of each of two tiles, or one part of a diagonal tile.
template <int Stages, int ChunkBytes = chunk_bytes>
struct Ring {
  alignas(128) char data[Stages][2 * ChunkBytes];
  ptx::Barrier full[Stages], empty[Stages];

  __device__ void init(int producers = 1) {
    for (ptx::Barrier& barrier : full) barrier.init(producers);
    for (ptx::Barrier& barrier : empty) barrier.init(consumer_threads);
  }
};

// A thread's place in the ring.
template <int Stages, int ChunkBytes = chunk_bytes>
class RingCursor {
 public:
  explicit __device__ RingCursor(Ring<Stages, ChunkBytes>& ring) : ring_(ring) {}

  __device__ void fill(const StageCopy& copy) {
    const auto [first, second, bytes] = copy;
    ring_.empty[state_.stage].wait(state_.parity ^ 1);
    ptx::Barrier& full = ring_.full[state_.stage];
    full.arrive_expecting(second == nullptr ? bytes : 2 * bytes);
    full.load_bytes(ring_.data[state_.stage], first, bytes);
    if (second != nullptr) full.load_bytes(ring_.data[state_.stage] + ChunkBytes, second, bytes);
    state_.advance();
  }

  // The same, but of `second` only the even or the odd `Length`s of bytes, in the even ones'
  // places.
  template <int Length>
  __device__ void fill_with_half(const StageCopy& copy, int odd) {
    const auto [first, second, bytes] = copy;
    ring_.empty[state_.stage].wait(state_.parity ^ 1);
    ptx::Barrier& full = ring_.full[state_.stage];
    full.arrive_expecting(bytes + bytes / 2);
    full.load_bytes(ring_.data[state_.stage], first, bytes);
#pragma unroll
    for (int at = 0; at < ChunkBytes; at += 2 * Length)
      full.load_bytes(ring_.data[state_.stage] + ChunkBytes + at, second + at + odd * Length,
                      Length);
    state_.advance();
  }

  // Leaves the next stage for the consumers to fill.
  __device__ void pass_empty() {
    ring_.empty[state_.stage].wait(state_.parity ^ 1);
    ring_.full[state_.stage].arrive();
    state_.advance();
  }

  // For each of several producers: `copy(stage)` starts its share of the next stage's copies.
  template <class Copy>
  __device__ __forceinline__ void fill_together(const Copy& copy) {
    ring_.empty[state_.stage].wait(state_.parity ^ 1);
    copy(ring_.data[state_.stage]);
    ring_.full[state_.stage].arrive_after_copies();
    state_.advance();
  }

  __device__ char* take() {
    ring_.full[state_.stage].wait(state_.parity);
    char* const data = ring_.data[state_.stage];
    state_.advance();
    return data;
  }

  // Gives back the stage that was taken last.
  __device__ void release() {
    ptx::fence_before_refill();
    taken(0).arrive();
  }

  // The same if no bulk copy refills it.
  __device__ void release_after_reading() { taken(0).arrive(); }

  // The same, or `age` stages before that, if only the tensor cores read it. One lane can then
  // speak for its warp.
  __device__ void release_for_warp(int age = 0) {
    if (lane_index() == 0) taken(age).arrive(warp_size);
  }

  // The same from one thread for all the consumer warps. The barrier that it returns lacks one
  // arrival.
  __device__ ptx::Barrier& release_but_for_one(int age) {
    taken(age).arrive(consumer_threads - 1);
    return taken(age);
  }

  // Until every stage has been released.
  __device__ void wait_for_a_lap() {
#pragma unroll 1
    for (int stage = 0; stage < Stages; ++stage, state_.advance())
      ring_.empty[state_.stage].wait(state_.parity ^ 1);
  }

  // Passes stages that another warp takes for all. They must have been filled before the next
  // `take`.
  __device__ void skip(int stages) { state_.advance(stages); }

 private:
  __device__ ptx::Barrier& taken(int age) {
    const int stage = state_.stage - 1 - age;
    return ring_.empty[stage < 0 ? stage + Stages : stage];
  }

  Ring<Stages, ChunkBytes>& ring_;
  PipelineState<Stages> state_;
};

}  // namespace kiln::cuda
