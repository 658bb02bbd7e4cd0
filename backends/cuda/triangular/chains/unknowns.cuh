#pragma once

// Sixteen unknowns of `Sets` times 16 right-hand sides, in a warp's registers, and the ways that
// they travel.

#include "blocks/fragment_rows.cuh"
#include "triangular/chains/factor_stream.cuh"
#include "triangular/mailbox.cuh"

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

  __device__ void scale(double factor) {
#pragma unroll
    for (auto& set : x) scale_fragments(set, factor, set);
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

  // Only the first `live` right-hand sides travel, and a panel takes room for those alone.
  __device__ void publish(Pair<double>* mailbox, int live) {
    for_each([&](const Pair<double>& pair, int, int i, int j) {
      if (j < live)
        ptx::store_relaxed(mailbox[place(i, j, live)].at, unless_blank(pair.at[0]),
                           unless_blank(pair.at[1]));
    });
  }

  __device__ void sample(const Pair<double>* mailbox, int live) {
    for_each([&](Pair<double>& pair, int, int i, int j) {
      pair = {};
      if (j < live) ptx::load_relaxed(pair.at, mailbox[place(i, j, live)].at);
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
  static __device__ int place(int i, int j, int live) {
    return (i / core_size * live + j) * 4 + lane_index() % 4;
  }
};

}  // namespace kiln::cuda
