#pragma once

// A tile lives in the registers of a block's first warps, 16 rows (a warp tile) to each. It is
// finished from left to right in panels of 16 columns. Each panel's update also moves the rest of
// the warp tile to the left, so the current panel is always the first two fragments and the loop is
// not unrolled.
//
//             fragment 0  1  2  3      15
//   warp 0            [ ][ ][ ][ ] ⋯ [ ]   rows 0 to 15
//   warp 1            [ ][ ][ ][ ] ⋯ [ ]   rows 16 to 31
//     ⋮               └─┬──┘
//                     the current panel

#include "blocks/fragment_cholesky.cuh"
#include "ptx/roles.cuh"

namespace kiln::cuda {

inline constexpr int warp_rows = 2 * core_size;

// The shuffle tells the compiler that branches on this do not split a warp.
inline __device__ int warp_index() { return __shfl_sync(all_lanes, threadIdx.x / warp_size, 0); }

// The row of the tile that a lane holds in one of its two core matrices.
inline __device__ int row_in_tile(int core) {
  return threadIdx.x / warp_size * warp_rows + core * core_size + lane_row();
}

template <class T, int Fragments>
struct WarpTile {
  Fragment<T> fragment[Fragments];
};

// A warp tile's finished share of a panel.
template <class T>
struct Panel {
  Fragment<T> l[2];
  Fragment<T> operand[2];

  __device__ FragmentB<T> fragment_b(int core) const {
    return {operand[0].core[core], operand[1].core[core]};
  }
};

// The head of a panel: the three core matrices of its 16 by 16 triangle. The one between the pivots
// is an operand.
enum { first_pivots, between_pivots, second_pivots };

// A finished panel of a diagonal tile, from the diagonal down, is passed on packed. Each
// warp tile takes two B fragments of it. The warp tile on the diagonal puts its head in their
// place.
template <class T>
struct PackedPanel {
  static constexpr int warp_pairs = 2 * FragmentB<T>::pairs;

  static __device__ void put(Pair<T>* packed, int warps_down, const Panel<T>& panel, Lane lane) {
#pragma unroll
    for (int h = 0; h < 2; ++h)
      panel.fragment_b(h).store(packed + (2 * warps_down + h) * FragmentB<T>::pairs, lane.index);
  }
};

// X(i, k) = A(i, k)·L(k, k)⁻ᵀ for the current panel k. `before_second` is called when the second
// pivots are needed.
template <class T, int Fragments, class Wait>
__device__ __forceinline__ Panel<T> solve_panel(const WarpTile<T, Fragments>& warp_tile,
                                                const Pair<T>* packed, Lane lane,
                                                const Wait& before_second) {
  Panel<T> x;
  x.l[0] = substitute(warp_tile.fragment[0], packed + first_pivots * warp_size, lane);
  x.operand[0] = as_operand(x.l[0]);
  const Fragment<T> rest = minus_product(warp_tile.fragment[1], x.operand[0],
                                         packed[between_pivots * warp_size + lane.index]);
  before_second();
  x.l[1] = substitute(rest, packed + second_pivots * warp_size, lane);
  x.operand[1] = as_operand(x.l[1]);
  return x;
}

// A(i, j) −= X(i, k)·L(j, k)ᵀ for the `live` panels j after the current one, which then move left.
// They go two at a time. A spare one reads the panel before it again, and is never used.
template <class T, int Fragments>
__device__ __forceinline__ void advance(WarpTile<T, Fragments>& warp_tile, const Panel<T>& x,
                                        const Pair<T>* packed, int live, Lane lane) {
#pragma unroll
  for (int first = 2; first < Fragments; first += 4) {
    if (first > 2 * live) break;
#pragma unroll
    for (int b = first; b < first + 4 && b < Fragments; ++b) {
      const int at = b >= first + 2 && 2 * live < first + 2 ? b - 2 : b;
      const auto operand_b = FragmentB<T>::load(packed + at * FragmentB<T>::pairs, lane.index);
      // An entry is rounded for each column only while it is in the next three panels.
      warp_tile.fragment[b - 2] = b < 8 ? minus_product(warp_tile.fragment[b], x.operand, operand_b)
                                        : minus_sum(warp_tile.fragment[b], x.operand, operand_b);
    }
  }
}

}  // namespace kiln::cuda
