#pragma once

// The tile kernel's eight consumer warps, which hold a task's tile in their registers.

#include "blocks/tile_product/complex.cuh"
#include "cholesky/launchers.hpp"
#include "cholesky/tiles/handover.cuh"
#include "cholesky/tiles/shared.cuh"
#include "cholesky/tiles/tuning.hpp"

namespace kiln::cuda {

// What the consumer warps need of a launch.
template <class T>
struct TileCall {
  const CholeskyProblem<T>& p;
  Copied copied;
  const TileScratch& scratch;
  int offset;
  bool polls;

  template <class U>
  __device__ Strided<U, 2> matrix(const Strided<U, 3>& all, const Task& task) const {
    return task.matrix == Task::rehearsal ? Strided<U, 2>{nullptr, {0, 0}, {0, 1}}
                                          : p.mixed.matrix(all, task.matrix);
  }
};

// The product with the tile's neighbour comes last, and is on the chain of pivots.
template <class Product, class T, class Shared, class Stages>
__device__ __forceinline__ void factor_diagonal(FullWarpTile<Real<T>>& warp_tile, Shared& shared,
                                                Stages& ring, TaskSlot<Real<T>>& slot,
                                                const WarpTileWriter<T>& writer,
                                                const TileCall<T>& call, const Task& task) {
  const int own = warp_index();
  const int first = task.row * tile_order<T>;
  const int left = static_cast<int>(call.matrix(call.p.l, task).extent[0]) - first;
  const int order = min(tile_order<T>, left);
  const bool rehearses = task.matrix == Task::rehearsal;
  const bool has_rows =
      rehearses ? own == blockIdx.x % rehearsed_warps : own * (tile_order<T> / tile_warps) < order;
  auto* const packed =
      reinterpret_cast<Pair<Real<T>>*>(call.scratch.packed_diagonal(task.matrix, task.row));
  const auto pass_on = [&](int panel, Lane lane, const auto& put) {
    // Nothing reads the last diagonal tile.
    if (left > tile_order<T>) put(packed + blocks_before(panel) * PackedPanel<T>::warp_pairs);
    slot.finish(panel, lane);
  };
  // A real head leaves a quarter of its place unused, and initcheck sees that cp.async reads it.
  if (!Product::has_spare_warps && !detail::is_complex<T> && left > tile_order<T>)
    packed[(blocks_before(own) + 1) * PackedPanel<T>::warp_pairs - warp_size + lane_index()] = {};
  // A warp has no share in the panels to the right of its own.
  if (lane_index() < tile_warps && (lane_index() > own || !has_rows))
    slot.finished[lane_index()].arrive();
  // The packed panels take over the product's storage.
  if (!std::is_empty_v<typename Product::Storage>) ptx::sync(1, consumer_threads);
  int* const info = rehearses ? nullptr : &call.p.info(call.p.mixed.index(task.matrix));
  constexpr int fragments = tile_order<T> / core_size;
  const DiagonalTile<T, fragments, decltype(pass_on)> tile(
      shared.panels, {info, call.offset + first, order}, pass_on, rehearses);
  if (task.column > 0) {
    const char* const neighbour = call.scratch.packed_tile(task.matrix, task.row, task.row - 1);
    Product::template subtract_last<tile_chunks<Product>>(warp_tile, ring, [&](int count) {
      char* const stage = ring.take();
      if constexpr (Product::has_spare_warps) {
        if (may_poll<T> && call.polls && count >= first_polled_chunk)
          poll_chunk(stage, neighbour + count * chunk_bytes);
      }
      return stage;
    });
  }
  auto&& numbers = folded<T>(warp_tile);
  if (has_rows) tile.factor(numbers, slot.diagonal, writer);
  if (task.column > 0) ring.release();
  shared.after_pivots(task);
  ptx::sync(1, consumer_threads);
}

template <class Product, class T, class Shared, class Stages>
__device__ __forceinline__ void solve_below(FullWarpTile<Real<T>>& sums, Shared& shared,
                                            Stages& ring, TaskSlot<Real<T>>& slot,
                                            const WarpTileWriter<T>& writer,
                                            const TileCall<T>& call, const Task& task) {
  char* const packed_tile = call.scratch.packed_tile(task.matrix, task.row, task.column);
  const Lane lane = Lane::kept();
  auto&& warp_tile = folded<T>(sums);
  PanelPacker<Product, may_poll<T>> packer;
#pragma unroll 1
  for (int panel = 0; panel < tile_warps; ++panel) {
    const auto* const packed = reinterpret_cast<const Pair<Real<T>>*>(ring.take());
    const Panel<T> x = solve_panel(warp_tile, packed, lane, [] {});
    packer.put(packed_tile, panel, x);
    slot.finish(panel, lane);
    advance(warp_tile, x, packed, tile_warps - 1 - panel, lane);
    ring.release();
    shared.after_panel(task, panel);
    writer.write_whole(panel, x);
  }
}

// A failed matrix runs to its end like any other, on NaNs, so nothing waits for it in vain.
template <class Product, class T, class Shared, class Stages>
__device__ __forceinline__ void finish_tile(Shared& shared, TaskSlot<Real<T>>& slot, Stages& ring,
                                            typename Product::Cursor& cursor,
                                            const TileCall<T>& call, const Task& task) {
  const CholeskyProblem<T>& p = call.p;
  const Copied copied = call.copied;
  const bool diagonal = task.row == task.column;
  FullWarpTile<Real<T>> warp_tile;
  load_warp_tile(warp_tile,
                 tile_at(call.matrix(p.a, task), copied.a && copied.packed, task.row, task.column),
                 diagonal);
  const auto scale = [&] {
    const auto* const column_scales = diagonal ? slot.row_scales : slot.column_scales;
    if constexpr (detail::is_complex<T>) {
      scale_and_part(warp_tile, slot.row_scales, column_scales);
    } else {
      drop_diagonal(warp_tile, diagonal);
      scale_warp_tile(warp_tile, slot.row_scales, column_scales);
    }
  };
  const int tiles = diagonal ? task.column - 1 : task.column;
  if (tiles <= 0) scale();
  if (tiles > 0)
    Product::template subtract<tile_chunks<Product>>(warp_tile, scale, ring, shared.product, cursor,
                                                     tiles, diagonal);
  const WarpTileWriter<T> writer(
      tile_at(call.matrix(p.l, task), copied.l && copied.packed, task.row, task.column),
      diagonal && p.other == OtherTriangle::keep, slot.row_scales);
  if (diagonal) {
    factor_diagonal<Product>(warp_tile, shared, ring, slot, writer, call, task);
  } else {
    solve_below<Product>(warp_tile, shared, ring, slot, writer, call, task);
  }
}

}  // namespace kiln::cuda
