#pragma once

// Factors a diagonal tile in registers (potrf). Each warp solves the panels to the left of its
// diagonal, then factors its own 16 columns while those below it solve. The pivots bound the time,
// so the warp that is next does not wait for the others, and writes L only after its pivots.

#include "blocks/complex_warp_tile.cuh"

namespace kiln::cuda {

// A packed panel is written while the one before it is still being read.
template <class T, int Fragments>
struct PanelBuffersOf {
  using type = Pair<Real<T>>[2][Fragments * FragmentB<Real<T>>::pairs];
};
// Not the array itself, whose bound crashes nvcc 12.8 and earlier in a parameter.
template <class T, int Fragments>
using PanelBuffers = typename PanelBuffersOf<T, Fragments>::type;

// Where a diagonal tile's first bad pivot is reported. Warps report in any order, and the least
// number stays.
struct Verdict {
  int* info;
  int first;  // The tile's first column in the matrix.
  int order;  // The tile's columns; the rest of its last warp tile is padding.

  __device__ void judge(int row, int failure) const {
    if (failure < 0 || row + failure >= order || lane_index() != 0) return;
    const int number = first + row + failure + 1;
    if (atomicCAS(info, 0, number) != 0) atomicMin(info, number);
  }
};

// For a tile whose packed panels no other block needs.
struct KeepPanels {};

// Only the warps that hold some of the tile's rows run this.
template <class T, int Fragments, class PassOn = KeepPanels>
class DiagonalTile {
  using R = Real<T>;
  static constexpr int rows = warp_rows / detail::Scalar<T>::parts;

 public:
  // A warp calls `pass_on(panel, lane, put)` for each of its panels, and `put(packed)` stores its
  // share.
  // A warp that runs `alone` skips the barriers, and its results mean nothing.
  __device__ DiagonalTile(PanelBuffers<T, Fragments>& panels, const Verdict& verdict,
                          const PassOn& pass_on = {}, bool alone = false)
      : panels_(panels), verdict_(verdict), pass_on_(pass_on), uses_barriers_(!alone) {}

  // `diagonal` is scaled, and the warp tile lacks it.
  __device__ __forceinline__ void factor(WarpTile<T, Fragments>& warp_tile, const R* diagonal,
                                         const WarpTileWriter<T>& writer) const {
#pragma unroll 1
    for (int panel = 0; panel + 1 < own_; ++panel) {
      const Panel<T> x = solve(warp_tile, panel);
      if (uses_barriers_) ptx::sync(panel_ready, threads_from(panel + 1));
      pass_on(panel, x);
      advance(warp_tile, x, panels_[panel % 2], own_ - panel, lane_);
      writer.write_whole(panel, x);
    }
    const Fragment<R> diagonals = diagonal_pairs<T>(diagonal, own_, lane_);
    Panel<T> left{};
    if (own_ > 0) {
      left = solve(warp_tile, own_ - 1);
      if (uses_barriers_) ptx::arrive(panel_ready, threads_from(own_));
      advance_own(warp_tile, left);
      pass_on(own_ - 1, left);
    }
    const Panel<T> x = factor_own(warp_tile, diagonals);
    if (own_ > 0) writer.write_whole(own_ - 1, left);
    writer.write(own_, x);
  }

 private:
  enum { first_ready = 2, second_ready, panel_ready };
  static constexpr bool passes_on = !std::is_same_v<PassOn, KeepPanels>;

  __device__ int threads_from(int first_warp) const { return (warps_ - first_warp) * warp_size; }

  __device__ __forceinline__ Panel<T> solve(const WarpTile<T, Fragments>& warp_tile,
                                            int panel) const {
    Pair<R>* const packed = panels_[panel % 2];
    if (uses_barriers_) ptx::sync_unaligned(first_ready, threads_from(panel));
    const Panel<T> x = solve_panel(warp_tile, packed, lane_, [&] {
      if (uses_barriers_) ptx::sync_unaligned(second_ready, threads_from(panel));
    });
    PackedPanel<T>::put(packed, own_ - panel, x, lane_);
    return x;
  }

  __device__ __forceinline__ void pass_on(int panel, const Panel<T>& x) const {
    if constexpr (passes_on)
      pass_on_(panel, lane_,
               [&](Pair<R>* packed) { PackedPanel<T>::put(packed, own_ - panel, x, lane_); });
  }

  // As `advance`, for the warp's own columns alone.
  __device__ __forceinline__ void advance_own(WarpTile<T, Fragments>& warp_tile,
                                              const Panel<T>& left) const {
    auto& x = warp_tile.fragment;
    if constexpr (detail::is_complex<T>) {
      x[0] = minus_product(x[1], left.operand, left.fragment_b());
    } else {
#pragma unroll
      for (int b = 0; b < 2; ++b) x[b] = minus_product(x[b + 2], left.operand, left.fragment_b(b));
    }
  }

  __device__ __forceinline__ Panel<T> factor_own(const WarpTile<T, Fragments>& warp_tile,
                                                 const Fragment<R>& diagonals) const {
    if constexpr (detail::is_complex<T>) {
      return {as_parts(factor_core(as_numbers(plus(warp_tile.fragment[0], diagonals)))), {}};
    } else {
      Panel<T> x{{warp_tile.fragment[0], {{{}, warp_tile.fragment[1].core[1]}}}, {}};
#pragma unroll
      for (int h = 0; h < 2; ++h) x.l[h].core[h] = plus(x.l[h].core[h], diagonals.core[h]);
      factor_head(x);
#pragma unroll
      for (int h = 0; h < 2; ++h) x.l[h].core[h] = finished(x.l[h].core[h], h);
      return x;
    }
  }

  // A complex head is one core matrix.
  __device__ __forceinline__ Pair<T> factor_core(const Pair<T>& head) const {
    Pair<T> x[] = {head};
    const Pair<T> pivots = factor_core_matrix(x, lane_);
    const auto put = [&](Pair<R>* to) {
      reinterpret_cast<Pair<T>*>(to)[pivots_place(lane_)] = pivots;
    };
    put(panels_[own_ % 2]);
    if (uses_barriers_) ptx::arrive_at_once(first_ready, threads_from(own_));
    if constexpr (passes_on) pass_on_(own_, lane_, put);
    return finished(x[0], 0);
  }

  __device__ __forceinline__ void factor_head(Panel<T>& x) const {
    Pair<T>* const packed = panels_[own_ % 2];
    const int place = pivots_place(lane_);
    const Pair<T> first = factor_core_matrix(x.l[0].core, lane_);
    packed[first_pivots * warp_size + place] = first;
    const Pair<T> between = as_operand(x.l[0].core[1]);
    packed[between_pivots * warp_size + lane_.index] = between;
    if (uses_barriers_) ptx::arrive_at_once(first_ready, threads_from(own_));
    Pair<T> last[] = {minus_sum(x.l[1], Fragment<T>{{{}, between}}, between).core[1]};
    const Pair<T> second = factor_core_matrix(last, lane_);
    packed[second_pivots * warp_size + place] = second;
    if (uses_barriers_) ptx::arrive_at_once(second_ready, threads_from(own_));
    x.l[1].core[1] = last[0];
    if constexpr (passes_on) {
      pass_on_(own_, lane_, [&](Pair<T>* to) {
        to[first_pivots * warp_size + place] = first;
        to[between_pivots * warp_size + lane_.index] = between;
        to[second_pivots * warp_size + place] = second;
      });
    }
  }

  __device__ __forceinline__ Pair<T> finished(const Pair<T>& factored, int core) const {
    const Pair<T> x = with_roots(factored, lane_);
    verdict_.judge(own_ * rows + core * core_size, first_failure(x, lane_));
    return x;
  }

  PanelBuffers<T, Fragments>& panels_;
  Verdict verdict_;
  PassOn pass_on_;
  bool uses_barriers_;
  int own_ = warp_index();
  int warps_ = (verdict_.order + rows - 1) / rows;
  // Blocks that keep their panels share a multiprocessor, and have no register to spare.
  Lane lane_ = passes_on ? Lane::kept() : Lane{lane_index()};
};

}  // namespace kiln::cuda
