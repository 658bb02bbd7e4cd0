#pragma once

// Sixteen unknowns of `Sets` times 16 right-hand sides, in a warp's registers, and the ways that
// they travel.
//
// Between blocks they go through a mailbox in scratch memory that starts as bytes of 0xFF. No
// published value looks like that, so each value is its own flag, and a hand-over takes one trip to
// the L2 cache where a fence and a flag would take three.

#include "ptx/load.cuh"
#include "solve/tiles/factor_stream.cuh"

namespace kiln::cuda {

template <int Sets>
struct Unknowns {
  static constexpr int columns = Sets * panel_rows;
  static constexpr int pairs = 4 * Sets * warp_size;

  Fragment<double> x[Sets][2];

  // Calls `visit(pair, slot, first unknown, right-hand side)` for this lane's pairs.
  template <class Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) {
#pragma unroll
    for (int at = 0; at < 4 * Sets; ++at) {
      visit(x[at / 4][at / 2 % 2].core[at % 2], at * warp_size + lane_index(),
            at / 2 % 2 * core_size + lane_column(),
            at / 4 * panel_rows + at % 2 * core_size + lane_row());
    }
  }

  __device__ void add(const Unknowns& other) {
#pragma unroll
    for (int at = 0; at < 2 * Sets; ++at)
      x[at / 2][at % 2] = plus(x[at / 2][at % 2], other.x[at / 2][at % 2]);
  }

  template <class T>
  __device__ void read(const Strided<T, 2>& b) {
    for_each([&](Pair<double>& pair, int, int i, int j) {
#pragma unroll
      for (int e = 0; e < 2; ++e)
        pair.at[e] = i + e < b.extent[0] && j < b.extent[1] ? b(i + e, j) : 0;
    });
  }

  template <class T>
  __device__ void write(const Strided<T, 2>& b) {
    for_each([&](const Pair<double>& pair, int, int i, int j) {
#pragma unroll
      for (int e = 0; e < 2; ++e) {
        if (i + e < b.extent[0] && j < b.extent[1]) b(i + e, j) = static_cast<T>(pair.at[e]);
      }
    });
  }

  __device__ void load(const Pair<double>* shared) {
    for_each([&](Pair<double>& pair, int slot, int, int) { pair = shared[slot]; });
  }

  __device__ void store(Pair<double>* shared) {
    for_each([&](const Pair<double>& pair, int slot, int, int) { shared[slot] = pair; });
  }

  // Only the first `live` right-hand sides travel.
  __device__ void publish(Pair<double>* mailbox, int live) {
    const auto distinct = [](double value) { return is_blank(value) ? nan("") : value; };
    for_each([&](const Pair<double>& pair, int slot, int, int j) {
      if (j < live)
        ptx::store_relaxed(mailbox[slot].at, distinct(pair.at[0]), distinct(pair.at[1]));
    });
  }

  __device__ void sample(const Pair<double>* mailbox, int live) {
    for_each([&](Pair<double>& pair, int slot, int, int j) {
      pair = {};
      if (j < live) ptx::load_relaxed(pair.at, mailbox[slot].at);
    });
  }

  __device__ bool has_arrived() {
    bool blank = false;
    for_each([&](const Pair<double>& pair, int, int, int) {
      blank |= is_blank(pair.at[0]) | is_blank(pair.at[1]);
    });
    return !__any_sync(all_lanes, blank);
  }

 private:
  static __device__ bool is_blank(double value) { return __double2hiint(value) == -1; }
};

}  // namespace kiln::cuda
