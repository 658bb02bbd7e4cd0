#pragma once

// A diagonal tile waits for its neighbour on the left. A fence, a flag and a copy take three trips
// to the L2 cache. So where that wait matters, the neighbour's later chunks start as bytes of 0xFF,
// which no pair of fp16 words has, and the consumer warps poll the words themselves.

#include "blocks/tile_product/contract.cuh"
#include "ptx/load.cuh"

namespace kiln::cuda {

inline constexpr int first_polled_chunk = 1;
inline constexpr std::uint32_t blank_words = 0xFFFFFFFF;

using PolledWords = Pack<std::uint32_t, 4>;

// For a block of `tile_size` threads.
template <class Product>
__device__ void blank_polled_chunks(char* packed_tile) {
  constexpr int chunk_packs = chunk_bytes / sizeof(PolledWords);
  auto* const packs = reinterpret_cast<PolledWords*>(packed_tile);
#pragma unroll 4
  for (int i = first_polled_chunk * chunk_packs; i < tile_chunks<Product> * chunk_packs;
       i += tile_size)
    packs[i + threadIdx.x] = {{blank_words, blank_words, blank_words, blank_words}};
}

// For all the consumer warps. Copies a chunk into a stage of the ring as soon as it is written.
inline __device__ void poll_chunk(char* stage, const char* chunk) {
  constexpr int each = chunk_bytes / sizeof(PolledWords) / consumer_threads;
  PolledWords words[each];
  for (std::uint32_t most = blank_words; __any_sync(all_lanes, most == blank_words);) {
#pragma unroll
    for (int i = 0; i < each; ++i)
      ptx::load_relaxed(words[i].at, reinterpret_cast<const PolledWords*>(chunk) +
                                         i * consumer_threads + threadIdx.x);
    most = 0;
#pragma unroll
    for (int i = 0; i < 4 * each; ++i) most = max(most, words[i / 4].at[i % 4]);
  }
#pragma unroll
  for (int i = 0; i < each; ++i)
    reinterpret_cast<PolledWords*>(stage)[i * consumer_threads + threadIdx.x] = words[i];
  ptx::publish_shared();
  ptx::sync_unaligned(1, consumer_threads);
}

}  // namespace kiln::cuda
