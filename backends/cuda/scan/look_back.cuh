#pragma once

// Decoupled look-back (Merrill and Garland), changed to give the same bits on every run.
//
// Tiles publish only their own totals, never a prefix. Every block reads them all, adds each
// aligned group of 32 by a fixed tree, and adds the groups in order. The order of additions
// therefore depends neither on timing nor on which block takes which tile.

#include "blocks/slots.cuh"

namespace kiln::cuda::scan {

struct Ticket {
  unsigned tile;
  unsigned tag;
};

// Tiles go to blocks in the order they ask, so a block only ever waits for blocks that are running.
// Every block asks until it gets a ticket past the last tile.
inline __device__ Ticket take_ticket(Flags* flags, unsigned tiles) {
  const std::uint64_t word = FlagWord(flags->counter).fetch_add(1, ::cuda::memory_order_relaxed);
  const Ticket ticket{static_cast<unsigned>(word), tag_in(word)};
  if (ticket.tile == tiles + gridDim.x - 1) end_call(flags, ticket.tag);
  return ticket;
}

// A serial sum whose error does not grow with its length: floats add in double, and doubles keep
// what each addition rounds away.
template <class Acc>
class LongSum {
 public:
  __device__ void add(Acc term) {
    const Wide next = sum_ + term;
    if constexpr (std::is_same_v<Acc, double>) {
      const double added = next - sum_;
      if (isfinite(next)) lost_ += (sum_ - (next - added)) + (term - added);
    }
    sum_ = next;
  }

  __device__ Acc plus(Acc term) const { return static_cast<Acc>(sum_ + (lost_ + term)); }

 private:
  using Wide = std::conditional_t<detail::is_real<Acc>, double, Acc>;
  Wide sum_ = 0;
  Wide lost_ = 0;
};

// One warp's state, over tiles in rising order.
template <class Acc>
class LookBack {
 public:
  __device__ explicit LookBack(Flags* flags) : flags_(flags) {}

  __device__ Acc sum_before(Ticket ticket) {
    for (;;) {
      Acc group[window];
      wait_for_slots(group, flags_, added_, ticket.tile, ticket.tag);
#pragma unroll
      for (Acc& sum : group) sum = warp_sum(sum);
#pragma unroll
      for (const Acc sum : group) {
        if (ticket.tile - added_ < warp_size) return groups_.plus(sum);
        groups_.add(sum);
        added_ += warp_size;
      }
    }
  }

 private:
  // The groups that one trip to L2 fetches. A block's tiles are about a grid apart.
  static constexpr int window = 6;

  Flags* flags_;
  unsigned added_ = 0;  // The tiles in `groups_`.
  LongSum<Acc> groups_;
};

}  // namespace kiln::cuda::scan
