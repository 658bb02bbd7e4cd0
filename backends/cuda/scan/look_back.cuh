#pragma once

// How a tile learns the sum of the tiles before it, with the same bits on every run.
//
// Level 0 holds each tile's total, and level l + 1 the total of each aligned group of 32 entries of
// level l. Written in base 32, a tile's number says how many entries of each level precede it.
// Nobody publishes a running prefix, so the order of additions never depends on timing.
//
// Each word carries the call's tag beside 32 bits of the value. A reader therefore needs no fence,
// and what earlier calls left behind needs no clearing.

#include <cuda/atomic>

#include "runtime/flags.hpp"
#include "runtime/kernel.cuh"

namespace kiln::cuda {

using FlagWord = ::cuda::atomic_ref<std::uint64_t, ::cuda::thread_scope_device>;

struct Ticket {
  unsigned tile;
  unsigned tag;  // Never 0, which fresh flags hold.
};

// Tiles go to blocks in the order they start, so a block only ever waits for blocks that are
// running.
inline __device__ Ticket take_ticket(Flags* flags) {
  FlagWord counter(flags->scan_ticket);
  const std::uint64_t word = counter.fetch_add(1, ::cuda::memory_order_relaxed);
  const Ticket ticket{static_cast<unsigned>(word), static_cast<unsigned>(word >> 32) + 1};
  if (ticket.tile == gridDim.x - 1) {
    counter.store(std::uint64_t{ticket.tag % UINT32_MAX} << 32, ::cuda::memory_order_relaxed);
  }
  return ticket;
}

template <class Acc>
class LookBack {
 public:
  static constexpr int levels = 7;  // 32⁷ exceeds any grid.

  static std::size_t bytes(Index tiles) {
    return sizeof(Flags) + first_slot(tiles, levels) * sizeof(Slot);
  }

  __device__ LookBack(Flags* flags, Ticket ticket)
      : slots_(reinterpret_cast<Slot*>(flags + 1)), ticket_(ticket) {}

  // Called by warp `level`: the entries of that level that precede this tile.
  __device__ Acc preceding(int level) const {
    const unsigned entry = ticket_.tile >> (5 * level);
    const unsigned lane = threadIdx.x % warp_size;
    const unsigned count = entry % warp_size;
    return warp_sum(lane < count ? wait_for(slot(level, entry - count + lane)) : Acc{0});
  }

  // Called by one warp: publishes the tile's total, and that of each group which the tile
  // completes.
  __device__ void publish(Acc total) const {
    unsigned entry = ticket_.tile;
    for (int level = 0;; ++level, entry /= warp_size) {
      if (threadIdx.x % warp_size == 0) write(slot(level, entry), total);
      if (entry % warp_size != warp_size - 1) return;
      total += preceding(level);
    }
  }

 private:
  static constexpr int words = sizeof(Acc) / 4;
  using Slot = Pack<std::uint64_t, words>;
  using Pieces = Pack<std::uint32_t, words>;

  __host__ __device__ static Index first_slot(Index tiles, int level) {
    Index first = 0;
    for (int below = 0; below < level; ++below) first += tiles >> (5 * below);
    return first;
  }

  __device__ Slot& slot(int level, unsigned entry) const {
    return slots_[first_slot(gridDim.x, level) + entry];
  }

  __device__ void write(Slot& slot, Acc value) const {
    const auto pieces = detail::bit_cast<Pieces>(value);
    for (int i = 0; i < words; ++i) {
      FlagWord(slot.at[i])
          .store(std::uint64_t{ticket_.tag} << 32 | pieces.at[i], ::cuda::memory_order_relaxed);
    }
  }

  __device__ Acc wait_for(Slot& slot) const {
    Pieces pieces;
    for (int i = 0; i < words; ++i) {
      std::uint64_t word;
      do {
        word = FlagWord(slot.at[i]).load(::cuda::memory_order_relaxed);
      } while (word >> 32 != ticket_.tag);
      pieces.at[i] = static_cast<std::uint32_t>(word);
    }
    return detail::bit_cast<Acc>(pieces);
  }

  Slot* slots_;
  Ticket ticket_;
};

}  // namespace kiln::cuda
