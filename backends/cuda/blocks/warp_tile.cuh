#pragma once

// A tile lives in the registers of a block's first warps, 16 rows (a band) to each. It is finished
// from left to right in panels of 16 columns. Each panel's update also moves the rest of the band
// to the left, so the current panel is always the first two blocks and the loop is not unrolled.

#include "blocks/fragment_cholesky.cuh"
#include "ptx/roles.cuh"

namespace kiln::cuda {

inline constexpr int band_size = 2 * square_size;

// The shuffle tells the compiler that branches on this do not split a warp.
inline __device__ int band_index() { return __shfl_sync(all_lanes, threadIdx.x / warp_size, 0); }

// The row of the tile that a lane holds in one of its two squares.
inline __device__ int band_row(int square) {
  return threadIdx.x / warp_size * band_size + square * square_size + lane_row();
}

template <class T, int Blocks>
struct Band {
  Block<T> block[Blocks];
};

// A band's finished share of a panel.
template <class T>
struct Panel {
  Block<T> l[2];
  Block<T> operand[2];

  __device__ Slab<T> slab(int square) const {
    return {operand[0].square[square], operand[1].square[square]};
  }
};

// The three squares of a factored 16 by 16 triangle. The one between the pivots is an operand.
enum { first_pivots, between_pivots, second_pivots, head_squares };

template <class T>
using RunHead = Pair<T>[head_squares];

// A finished panel of a diagonal tile, from the diagonal down, is passed on as a run of pairs. Each
// band takes two slabs of it. The band on the diagonal puts its head in their place.
template <class T>
struct Run {
  static constexpr int band_pairs = 2 * Slab<T>::pairs;

  static __device__ void put(Pair<T>* run, int bands_down, const Panel<T>& panel) {
#pragma unroll
    for (int h = 0; h < 2; ++h) panel.slab(h).store(run + (2 * bands_down + h) * Slab<T>::pairs);
  }
};

// Solves the current panel against a run. `before_second` is called when the second pivots are
// needed.
template <class T, int Blocks, class Wait>
__device__ __forceinline__ Panel<T> solve_panel(const Band<T, Blocks>& band, const Pair<T>* run,
                                                const Wait& before_second) {
  Panel<T> x;
  x.l[0] = substitute(band.block[0], run + first_pivots * warp_size);
  x.operand[0] = as_operand(x.l[0]);
  const Block<T> rest =
      minus_product(band.block[1], x.operand[0], run[between_pivots * warp_size + lane_index()]);
  before_second();
  x.l[1] = substitute(rest, run + second_pivots * warp_size);
  x.operand[1] = as_operand(x.l[1]);
  return x;
}

// Subtracts x·runᵀ from the `live` panels to the right of the current one, and moves them left.
// Updates come in odd lengths only. A spare panel reads the one before again, and is never used.
template <int Count = 1, class T, int Blocks>
__device__ __forceinline__ void advance(Band<T, Blocks>& band, const Panel<T>& x,
                                        const Pair<T>* run, int live) {
  static_assert(Blocks % 4 == 0);
  if constexpr (2 * Count + 2 < Blocks) {
    if (live > Count) return advance<Count + 2>(band, x, run, live);
  }
#pragma unroll
  for (int b = 2; b < 2 * Count + 2; ++b) {
    const int slab = b >= 2 * Count && live < Count ? b - 2 : b;
    const auto above = Slab<T>::load(run + slab * Slab<T>::pairs);
    // An entry is rounded for each column only while it is in the next three panels.
    band.block[b - 2] = b < 8 ? minus_product(band.block[b], x.operand, above)
                              : minus_sum(band.block[b], x.operand, above);
    // This keeps the compiler from holding every block's sum at once, which would spill.
    if (sizeof(T) == 8 && b >= 8 && b % 2 == 1) __syncwarp();
  }
}

// A panel's run is written while the one before it is still being read.
template <class T, int Blocks>
using RunBuffers = Pair<T>[2][Blocks * Slab<T>::pairs];

// Where a diagonal tile's first bad pivot is reported, unless an earlier tile's already has been.
struct Verdict {
  int* info;
  int first;  // The tile's first column in the matrix.
  int order;  // The tile's columns; the rest of its last band is padding.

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
template <class T, int Blocks, class Solved, class Arrived, class Factored>
__device__ __forceinline__ void factor_tile(Band<T, Blocks>& band, RunBuffers<T, Blocks>& runs,
                                            const Verdict& verdict, const Solved& solved,
                                            const Arrived& arrived, const Factored& factored) {
  enum { first_ready = 2, second_ready, run_ready };
  const int own = band_index();
  const auto threads_from = [&](int first_band) {
    return ((verdict.order + band_size - 1) / band_size - first_band) * warp_size;
  };

  Panel<T> left{};
#pragma unroll 1
  for (int panel = 0; panel < own; ++panel) {
    Pair<T>* const run = runs[panel % 2];
    ptx::sync(first_ready, threads_from(panel));
    left = solve_panel(band, run, [&] { ptx::sync(second_ready, threads_from(panel)); });
    Run<T>::put(run, own - panel, left);
    if (panel + 1 == own) {
      ptx::arrive(run_ready, threads_from(own));
#pragma unroll
      for (int b = 0; b < 2; ++b)
        band.block[b] = minus_product(band.block[b + 2], left.operand, left.slab(b));
      break;
    }
    ptx::sync(run_ready, threads_from(panel + 1));
    advance(band, left, run, own - panel);
    solved(panel, left);
  }

  arrived();
  Pair<T>* const run = runs[own % 2];
  Panel<T> x{{band.block[0], {}}, {}};
  RunHead<T> head;
  const auto pass_on = [&](int square, const Pair<T>& pair) {
    run[square * warp_size + lane_index()] = head[square] = pair;
  };
  pass_on(first_pivots, factor_square(x.l[0].square));
  pass_on(between_pivots, as_operand(x.l[0].square[1]));
  ptx::arrive(first_ready, threads_from(own));
  const Pair<T> between = head[between_pivots];
  Pair<T> last[] = {minus_sum(band.block[1], Block<T>{{{}, between}}, between).square[1]};
  pass_on(second_pivots, factor_square(last));
  x.l[1].square[1] = last[0];
  const int early = first_failure(x.l[0].square[0]);
  verdict.judge(own * band_size + (early < 0 ? square_size : 0),
                early < 0 ? first_failure(last[0]) : early);
  ptx::arrive(second_ready, threads_from(own));

  if (own > 0) solved(own - 1, left);
  factored(x, head);
}

}  // namespace kiln::cuda
