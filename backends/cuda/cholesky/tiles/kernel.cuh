#pragma once

// n > 128: persistent blocks finish the 128 by 128 tiles of all matrices, left-looking. A task
// loads tile (i, j) into registers and computes
//
//   S = A(i, j) − Σₖ L(i, k)·L(j, k)ᵀ over k < j     syrk or gemm: the tile product
//   L(j, j) = chol(S), or L(i, j) = S·L(j, j)⁻ᵀ      potrf or trsm
//
// Eight consumer warps do the arithmetic, and spare_warps.cuh has the other four.

#include "cholesky/tiles/spare_warps.cuh"

namespace kiln::cuda {

// A block to a row of tiles. The diagonal must be read now: in place, the factor overwrites it.
template <class Product, class T>
__global__ __launch_bounds__(tile_size) void prepare_kernel(
    const __grid_constant__ CholeskyProblem<T> p, Copied copied, TileScratch scratch,
    TilePanel panel, bool polls) {
  ptx::grid_dependency_sync();
  const bool wanted = panel.wanted == nullptr || *panel.wanted != 0;
  if (blockIdx.x == 0 && threadIdx.x == 0) *scratch.next_ticket() = wanted ? 0 : INT_MAX;
  if (!wanted) return;
  const int matrix = blockIdx.x / scratch.tiles();
  const int row = blockIdx.x % scratch.tiles();
  if (may_poll<T> && polls && row > 0)
    blank_polled_chunks<Product>(scratch.packed_tile(matrix, row, row - 1));
  const auto tile = tile_at(unless_skipped(p, p.a, matrix), copied.a && copied.packed, row, row);
  const int i = threadIdx.x;
  // Below a panel, the diagonal may not have been written yet, and rows are not scaled.
  const bool has_pivots = row < panel.columns;
  const T entry = has_pivots && i < tile.extent[0] ? tile(i, i) + detail::shift_at(p, matrix) : 0;
  const Scale<T> scale = scale_for(has_pivots ? entry : unscaled_diagonal<T>);
  scratch.scales<T>(matrix, row)[i] = scale;
  scratch.diagonal<T>(matrix, row)[i] = entry * value_of(scale) * value_of(scale);
  if (threadIdx.x != 0) return;
  *scratch.progress(matrix, row) = 0;
  if (row == 0 && panel.offset == 0 && !detail::skips(p, matrix)) p.info(p.mixed.index(matrix)) = 0;
}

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
template <class Product, class T>
__device__ __forceinline__ void factor_diagonal(FullWarpTile<T>& warp_tile,
                                                TileShared<Product>& shared,
                                                RingCursor<Product::stages>& ring,
                                                TaskSlot<T>& slot, const WarpTileWriter<T>& writer,
                                                const TileCall<T>& call, const Task& task) {
  const int own = warp_index();
  const int first = task.row * tile_size;
  const int left = static_cast<int>(call.matrix(call.p.l, task).extent[0]) - first;
  const int order = min(tile_size, left);
  const bool rehearses = task.matrix == Task::rehearsal;
  const int alone = blockIdx.x % rehearsed_warps;
  const TileWarps warps = rehearses ? TileWarps{alone, alone + 1} : TileWarps::of(order);
  const bool has_rows = warps.first <= own && own < warps.end;
  auto* const packed =
      reinterpret_cast<Pair<T>*>(call.scratch.packed_diagonal(task.matrix, task.row));
  const auto pass_on = [&](int panel, Lane lane, const auto& put) {
    // Nothing reads the last diagonal tile.
    if (left > tile_size) put(packed + blocks_before(panel) * PackedPanel<T>::warp_pairs);
    slot.finish(panel, lane);
  };
  // A warp has no share in the panels to the right of its own.
  if (lane_index() < tile_warps && (lane_index() > own || !has_rows))
    slot.finished[lane_index()].arrive();
  // The packed panels take over the product's storage.
  if (!std::is_empty_v<typename Product::Storage>) ptx::sync(1, consumer_threads);
  int* const info = rehearses ? nullptr : &call.p.info(call.p.mixed.index(task.matrix));
  const DiagonalTile<T, tile_fragments, decltype(pass_on)> tile(
      shared.panels, warps, {info, call.offset + first, order}, pass_on);
  if (task.column > 0) {
    const char* const neighbour = call.scratch.packed_tile(task.matrix, task.row, task.row - 1);
    Product::subtract_last(warp_tile, ring, [&](int count) {
      char* const stage = ring.take();
      if (may_poll<T> && call.polls && count >= first_polled_chunk)
        poll_chunk(stage, neighbour + count * chunk_bytes);
      return stage;
    });
  }
  if (has_rows) tile.factor(warp_tile, slot.diagonal, writer);
  if (task.column > 0) ring.release();
  ptx::sync(1, consumer_threads);
}

template <class Product, class T>
__device__ __forceinline__ void solve_below(FullWarpTile<T>& warp_tile, TaskSlot<T>& slot,
                                            const WarpTileWriter<T>& writer,
                                            RingCursor<Product::stages>& ring, char* packed_tile) {
  const Lane lane = Lane::kept();
#pragma unroll 1
  for (int panel = 0; panel < tile_warps; ++panel) {
    const auto* const packed = reinterpret_cast<const Pair<T>*>(ring.take());
    const Panel<T> x = solve_panel(warp_tile, packed, lane, [] {});
    Product::template put<may_poll<T>>(packed_tile, panel, x);
    slot.finish(panel, lane);
    advance(warp_tile, x, packed, tile_warps - 1 - panel, lane);
    ring.release();
    writer.write_whole(panel, x);
  }
}

// A failed matrix runs to its end like any other, on NaNs, so nothing waits for it in vain.
template <class Product, class T>
__device__ __forceinline__ void consume(TileShared<Product>& shared, const TileCall<T>& call) {
  const CholeskyProblem<T>& p = call.p;
  const Copied copied = call.copied;
  RingCursor ring(shared.ring);
  typename Product::Cursor cursor(shared.state);
  shared.for_each_task([&](TaskSlot<T>& slot, unsigned /*parity*/, const Task& task) {
    const bool diagonal = task.row == task.column;
    FullWarpTile<T> warp_tile;
    load_warp_tile(
        warp_tile,
        tile_at(call.matrix(p.a, task), copied.a && copied.packed, task.row, task.column),
        diagonal);
    const auto scale = [&] {
      drop_diagonal(warp_tile, diagonal);
      scale_warp_tile(warp_tile, slot.row_scales, diagonal ? slot.row_scales : slot.column_scales);
    };
    const int tiles = diagonal ? task.column - 1 : task.column;
    if (tiles <= 0) scale();
    if (tiles > 0)
      Product::subtract(warp_tile, scale, ring, shared.product, cursor, tiles, diagonal);
    const WarpTileWriter<T> writer(
        tile_at(call.matrix(p.l, task), copied.l && copied.packed, task.row, task.column),
        diagonal && p.other == OtherTriangle::keep, slot.row_scales);
    if (diagonal) {
      factor_diagonal(warp_tile, shared, ring, slot, writer, call, task);
    } else {
      solve_below<Product>(warp_tile, slot, writer, ring,
                           call.scratch.packed_tile(task.matrix, task.row, task.column));
    }
  });
  cursor.close(ring);
}

template <class Product, bool Regular>
__global__ __launch_bounds__(tile_threads, 1) void tiles_kernel(
    const __grid_constant__ CholeskyProblem<typename Product::T> given, Copied copied,
    const __grid_constant__ TileScratch scratch, Schedule schedule, TileTuning tuning, int offset) {
  const auto p = known_as<Regular>(given);
  extern __shared__ __align__(128) char memory[];
  auto& shared = *reinterpret_cast<TileShared<Product>*>(memory);
  if (threadIdx.x == 0) shared.init();
  shared.state.open();
  __syncthreads();

  if (warp_index() < tile_warps) {
    ptx::grow_registers<232>();
    consume(shared, TileCall<typename Product::T>{p, copied, scratch, offset, tuning.polls});
  } else {
    ptx::shrink_registers<40>();
    const int role = warp_index() - tile_warps;
    if (role == 0 && lane_index() == 0) produce(shared, scratch, tuning.polls);
    if (role == 1 && lane_index() == 0) publish(shared, scratch, tuning.polls);
    if (role == 2) assign(shared, p, copied, scratch, schedule, tuning);
    if (role == 3) zero_mirrors(shared, p);
  }
}

template <class Product, class T>
cudaError_t start_product(const CholeskyProblem<T>& p, Copied copied, void* memory,
                          const Queue& queue, const TilePanel& panel = {}) {
  constexpr std::size_t shared_bytes = sizeof(TileShared<Product>);
  static_assert(shared_bytes <= most_shared_bytes);
  TileScratch scratch(std::max<Index>(detail::largest_of(p), 1), sizeof(T), Product::operand_bytes,
                      panel.columns);
  scratch.place_at(memory);
  const auto batch = static_cast<int>(detail::batch_of(p));
  const TileTuning tuning =
      tune_tiles<T>(batch, scratch.tiles(), Product::strip_columns, queue.device.multiprocessors);
  const Schedule schedule(batch, scratch.tiles(), tuning.strip, tuning.group, panel.columns);
  const auto kernel = is_regular(p) ? tiles_kernel<Product, true> : tiles_kernel<Product, false>;
  KILN_TRY(allow_shared(kernel, shared_bytes));
  KILN_TRY(start(prepare_kernel<Product, T>,
                 {Index{batch} * scratch.tiles(), tile_size, 0, copied.a}, queue.stream, p, copied,
                 scratch, panel, tuning.polls));
  return start(kernel, {tuning.blocks, tile_threads, shared_bytes, true}, queue.stream, p, copied,
               scratch, schedule, tuning, panel.offset);
}

template <class FloatProduct, class DoubleProduct>
cudaError_t start_tiles(const CholeskyGroup& group, const Queue& queue) {
  return group.problem.visit([&](const auto& p) {
    constexpr bool is_float = std::is_same_v<decltype(p.l.data), float*>;
    return start_product<std::conditional_t<is_float, FloatProduct, DoubleProduct>>(
        p, group.copied, group.scratch, queue);
  });
}

}  // namespace kiln::cuda
