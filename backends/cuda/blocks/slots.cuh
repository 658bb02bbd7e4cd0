#pragma once

// How the blocks of a sum or a scan pass partial sums to each other, in a workspace's flags.
//
// Each word carries the call's tag beside 32 bits of the value. A reader therefore needs no fence,
// and what earlier calls left behind needs no clearing.

#include <cuda/atomic>

#include "runtime/kernel.cuh"

namespace kiln::cuda {

// The start of the flags. Zero is a valid state.
struct alignas(128) Flags {
  std::uint64_t counter;  // The number of finished calls above, the next ticket below.
};

using FlagWord = ::cuda::atomic_ref<std::uint64_t, ::cuda::thread_scope_device>;

// Never 0, which fresh slots hold.
inline __device__ unsigned tag_in(std::uint64_t counter) {
  return static_cast<unsigned>(counter >> 32) + 1;
}

// For one thread of a call, once no block needs the counter.
inline __device__ void end_call(Flags* flags, unsigned tag) {
  FlagWord(flags->counter)
      .store(std::uint64_t{tag % UINT32_MAX} << 32, ::cuda::memory_order_relaxed);
}

// One partial sum. These follow the `Flags`.
template <class Acc>
class Slot {
 public:
  __device__ static Slot& of(Flags* flags, unsigned index) {
    return reinterpret_cast<Slot*>(flags + 1)[index];
  }

  __device__ void write(Acc value, unsigned tag) {
    const auto parts = detail::bit_cast<Parts>(value);
    for (int i = 0; i < words; ++i)
      FlagWord(word_[i]).store(std::uint64_t{tag} << 32 | parts.at[i],
                               ::cuda::memory_order_relaxed);
  }

  // False if the value has not arrived yet.
  __device__ bool read(Acc& value, unsigned tag) {
    Parts parts;
    bool arrived = true;
    for (int i = 0; i < words; ++i) {
      const std::uint64_t word = FlagWord(word_[i]).load(::cuda::memory_order_relaxed);
      arrived &= word >> 32 == tag;
      parts.at[i] = static_cast<std::uint32_t>(word);
    }
    value = detail::bit_cast<Acc>(parts);
    return arrived;
  }

 private:
  static constexpr int words = sizeof(Acc) / 4;
  using Parts = Pack<std::uint32_t, words>;

  std::uint64_t word_[words];
};

// A warp reads rows of 32 slots from `first` on, a slot for each lane. From `end` on they are
// zeros. False if any has not arrived.
template <class Acc, int Rows>
__device__ bool read_slots(Acc (&rows)[Rows], Flags* flags, unsigned first, unsigned end,
                           unsigned tag) {
  bool arrived = true;
#pragma unroll
  for (int row = 0; row < Rows; ++row) {
    const unsigned index = first + row * warp_size + threadIdx.x % warp_size;
    rows[row] = 0;
    if (index < end) arrived &= Slot<Acc>::of(flags, index).read(rows[row], tag);
  }
  return __all_sync(all_lanes, arrived);
}

template <class Acc, int Rows>
__device__ void wait_for_slots(Acc (&rows)[Rows], Flags* flags, unsigned first, unsigned end,
                               unsigned tag) {
  while (!read_slots(rows, flags, first, end, tag)) {
  }
}

template <class Acc>
std::size_t slots_bytes(Index slots) {
  return sizeof(Flags) + slots * sizeof(Slot<Acc>);
}

}  // namespace kiln::cuda
