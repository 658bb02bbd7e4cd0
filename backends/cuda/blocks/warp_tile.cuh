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

// The three core matrices of a factored 16 by 16 triangle. The one between the pivots is an
// operand.
enum { first_pivots, between_pivots, second_pivots, head_cores };

template <class T>
using PanelHead = Pair<T>[head_cores];

// A finished panel of a diagonal tile, from the diagonal down, is passed on packed. Each
// warp tile takes two B fragments of it. The warp tile on the diagonal puts its head in their
// place.
template <class T>
struct PackedPanel {
  static constexpr int warp_pairs = 2 * FragmentB<T>::pairs;

  static __device__ void put(Pair<T>* packed, int warps_down, const Panel<T>& panel) {
#pragma unroll
    for (int h = 0; h < 2; ++h)
      panel.fragment_b(h).store(packed + (2 * warps_down + h) * FragmentB<T>::pairs);
  }
};

// X(i, k) = A(i, k)·L(k, k)⁻ᵀ for the current panel k. `before_second` is called when the second
// pivots are needed.
template <class T, int Fragments, class Wait>
__device__ __forceinline__ Panel<T> solve_panel(const WarpTile<T, Fragments>& warp_tile,
                                                const Pair<T>* packed, const Wait& before_second) {
  Panel<T> x;
  x.l[0] = substitute(warp_tile.fragment[0], packed + first_pivots * warp_size);
  x.operand[0] = as_operand(x.l[0]);
  const Fragment<T> rest = minus_product(warp_tile.fragment[1], x.operand[0],
                                         packed[between_pivots * warp_size + lane_index()]);
  before_second();
  x.l[1] = substitute(rest, packed + second_pivots * warp_size);
  x.operand[1] = as_operand(x.l[1]);
  return x;
}

// A(i, j) −= X(i, k)·L(j, k)ᵀ for the `live` panels j after the current one, which then move left.
// Updates come in odd lengths only. A spare panel reads the one before again, and is never used.
template <int Count = 1, class T, int Fragments>
__device__ __forceinline__ void advance(WarpTile<T, Fragments>& warp_tile, const Panel<T>& x,
                                        const Pair<T>* packed, int live) {
  static_assert(Fragments % 4 == 0);
  if constexpr (2 * Count + 2 < Fragments) {
    if (live > Count) return advance<Count + 2>(warp_tile, x, packed, live);
  }
#pragma unroll
  for (int b = 2; b < 2 * Count + 2; ++b) {
    const int at = b >= 2 * Count && live < Count ? b - 2 : b;
    const auto operand_b = FragmentB<T>::load(packed + at * FragmentB<T>::pairs);
    // An entry is rounded for each column only while it is in the next three panels.
    warp_tile.fragment[b - 2] = b < 8 ? minus_product(warp_tile.fragment[b], x.operand, operand_b)
                                      : minus_sum(warp_tile.fragment[b], x.operand, operand_b);
    // This keeps the compiler from holding every block's sum at once, which would spill.
    if (sizeof(T) == 8 && b >= 8 && b % 2 == 1) __syncwarp();
  }
}

// A packed panel is written while the one before it is still being read.
template <class T, int Fragments>
struct PanelBuffersOf {
  using type = Pair<T>[2][Fragments * FragmentB<T>::pairs];
};
// Not the array itself, whose bound crashes nvcc 12.8 and earlier in a parameter.
template <class T, int Fragments>
using PanelBuffers = typename PanelBuffersOf<T, Fragments>::type;

// Where a diagonal tile's first bad pivot is reported, unless an earlier tile's already has been.
struct Verdict {
  int* info;
  int first;  // The tile's first column in the matrix.
  int order;  // The tile's columns; the rest of its last warp tile is padding.

  __device__ void judge(int row, int failure) const {
    if (failure >= 0 && row + failure < order && lane_index() == 0)
      atomicCAS(info, 0, first + row + failure + 1);
  }
};

// Factors a diagonal tile. Only the warps that hold some of its rows call this. Each solves the
// panels to the left of its diagonal, then factors its own 16 columns while those below it solve.
// The pivots bound the time, so the warp that is next neither waits for the others nor stores.
//
// A warp calls `solved(panel, x)` for each panel to its left, `arrived()` when its own is the
// current one, and then `factored(x, head)`.
template <class T, int Fragments, class Solved, class Arrived, class Factored>
__device__ __forceinline__ void factor_tile(WarpTile<T, Fragments>& warp_tile,
                                            PanelBuffers<T, Fragments>& panels,
                                            const Verdict& verdict, const Solved& solved,
                                            const Arrived& arrived, const Factored& factored) {
  enum { first_ready = 2, second_ready, panel_ready };
  const int own = warp_index();
  const auto threads_from = [&](int first_warp) {
    return ((verdict.order + warp_rows - 1) / warp_rows - first_warp) * warp_size;
  };

  Panel<T> left{};
#pragma unroll 1
  for (int panel = 0; panel < own; ++panel) {
    Pair<T>* const packed = panels[panel % 2];
    ptx::sync(first_ready, threads_from(panel));
    left = solve_panel(warp_tile, packed, [&] { ptx::sync(second_ready, threads_from(panel)); });
    PackedPanel<T>::put(packed, own - panel, left);
    if (panel + 1 == own) {
      ptx::arrive(panel_ready, threads_from(own));
#pragma unroll
      for (int b = 0; b < 2; ++b)
        warp_tile.fragment[b] =
            minus_product(warp_tile.fragment[b + 2], left.operand, left.fragment_b(b));
      break;
    }
    ptx::sync(panel_ready, threads_from(panel + 1));
    advance(warp_tile, left, packed, own - panel);
    solved(panel, left);
  }

  arrived();
  Pair<T>* const packed = panels[own % 2];
  Panel<T> x{{warp_tile.fragment[0], {}}, {}};
  PanelHead<T> head;
  const auto pass_on = [&](int core, const Pair<T>& pair) {
    packed[core * warp_size + lane_index()] = head[core] = pair;
  };
  pass_on(first_pivots, factor_core_matrix(x.l[0].core));
  pass_on(between_pivots, as_operand(x.l[0].core[1]));
  ptx::arrive(first_ready, threads_from(own));
  const Pair<T> between = head[between_pivots];
  Pair<T> last[] = {minus_sum(warp_tile.fragment[1], Fragment<T>{{{}, between}}, between).core[1]};
  pass_on(second_pivots, factor_core_matrix(last));
  x.l[1].core[1] = last[0];
  const int early = first_failure(x.l[0].core[0]);
  verdict.judge(own * warp_rows + (early < 0 ? core_size : 0),
                early < 0 ? first_failure(last[0]) : early);
  ptx::arrive(second_ready, threads_from(own));

  if (own > 0) solved(own - 1, left);
  factored(x, head);
}

}  // namespace kiln::cuda
