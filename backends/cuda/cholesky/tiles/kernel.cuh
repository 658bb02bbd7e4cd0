#pragma once

// n > 128: persistent blocks finish the 128 by 128 tiles of all matrices, left-looking. A task
// loads tile (i, j) into registers and computes
//
//   S = A(i, j) − Σₖ L(i, k)·L(j, k)ᵀ over k < j     syrk or gemm: the tile product
//   L(j, j) = chol(S), or L(i, j) = S·L(j, j)⁻ᵀ      potrf or trsm
//
// Eight consumer warps do the arithmetic, and spare_warps.cuh has the other four.

#include "cholesky/tiles/spare_warps.cuh"
#include "ptx/dependent_launch.cuh"

namespace kiln::cuda {

// A block to a row of tiles. The diagonal must be read now: in place, the factor overwrites it.
template <class T>
__global__ __launch_bounds__(tile_size) void prepare_kernel(
    const __grid_constant__ CholeskyProblem<T> p, Copied copied, TileScratch scratch,
    TilePanel panel) {
  ptx::grid_dependency_sync();
  const bool wanted = panel.wanted == nullptr || *panel.wanted != 0;
  if (blockIdx.x == 0 && threadIdx.x == 0) *scratch.next_ticket() = wanted ? 0 : INT_MAX;
  if (!wanted) return;
  const int matrix = blockIdx.x / scratch.tiles();
  const int row = blockIdx.x % scratch.tiles();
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

template <class Product, class T>
__device__ __forceinline__ void factor_diagonal(FullWarpTile<T>& warp_tile,
                                                TileShared<Product>& shared, TaskSlot<T>& slot,
                                                const WarpTileWriter<T>& writer,
                                                const CholeskyProblem<T>& p,
                                                const TileScratch& scratch, const Task& task,
                                                int offset) {
  const int own = warp_index();
  const int first = task.row * tile_size;
  const int left = static_cast<int>(p.mixed.matrix(p.l, task.matrix).extent[0]) - first;
  const int order = min(tile_size, left);
  const bool has_rows = own * warp_rows < order;
  auto* const packed = reinterpret_cast<Pair<T>*>(scratch.packed_diagonal(task.matrix, task.row));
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
  if (has_rows) {
    const Verdict verdict{&p.info(p.mixed.index(task.matrix)), offset + first, order};
    DiagonalTile<T, tile_fragments, decltype(pass_on)>(shared.panels, verdict, pass_on)
        .factor(warp_tile, slot.diagonal, writer);
    writer.zero_beyond(order, p.other);
  }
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
    Product::put(packed_tile, panel, x);
    slot.finish(panel, lane);
    advance(warp_tile, x, packed, tile_warps - 1 - panel, lane);
    ring.release();
    writer.write_whole(panel, x);
  }
}

// A failed matrix runs to its end like any other, on NaNs, so nothing waits for it in vain.
template <class Product, class T>
__device__ __forceinline__ void consume(TileShared<Product>& shared, const CholeskyProblem<T>& p,
                                        Copied copied, const TileScratch& scratch, int offset) {
  RingCursor ring(shared.ring);
  typename Product::Cursor cursor(shared.state);
  shared.for_each_task([&](TaskSlot<T>& slot, unsigned /*parity*/, const Task& task) {
    const bool diagonal = task.row == task.column;
    FullWarpTile<T> warp_tile;
    load_warp_tile(
        warp_tile,
        tile_at(p.mixed.matrix(p.a, task.matrix), copied.a && copied.packed, task.row, task.column),
        diagonal);
    const auto scale = [&] {
      scale_warp_tile(warp_tile, slot.row_scales, diagonal ? slot.row_scales : slot.column_scales);
    };
    if (task.column == 0) scale();
    if (task.column > 0)
      Product::subtract(warp_tile, scale, ring, shared.product, cursor, task.column, diagonal);
    const WarpTileWriter<T> writer(
        tile_at(p.mixed.matrix(p.l, task.matrix), copied.l && copied.packed, task.row, task.column),
        diagonal && p.other == OtherTriangle::keep, slot.row_scales);
    if (diagonal) {
      factor_diagonal(warp_tile, shared, slot, writer, p, scratch, task, offset);
    } else {
      solve_below<Product>(warp_tile, slot, writer, ring,
                           scratch.packed_tile(task.matrix, task.row, task.column));
    }
  });
  cursor.close(ring);
}

template <class Product, bool Regular>
__global__ __launch_bounds__(tile_threads, 1) void tiles_kernel(
    const __grid_constant__ CholeskyProblem<typename Product::T> given, Copied copied,
    const __grid_constant__ TileScratch scratch, Schedule schedule, int offset) {
  const auto p = known_as<Regular>(given);
  extern __shared__ __align__(128) char memory[];
  auto& shared = *reinterpret_cast<TileShared<Product>*>(memory);
  if (threadIdx.x == 0) shared.init();
  shared.state.open();
  __syncthreads();
  ptx::grid_dependency_sync();

  if (warp_index() < tile_warps) {
    ptx::grow_registers<232>();
    consume(shared, p, copied, scratch, offset);
  } else {
    ptx::shrink_registers<40>();
    const int role = warp_index() - tile_warps;
    if (role == 0 && lane_index() == 0) produce(shared, scratch);
    if (role == 1 && lane_index() == 0) publish(shared, scratch);
    if (role == 2) assign(shared, p, copied, scratch, schedule);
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
  // With few tiles to a column, the columns of a strip would wait for each other.
  const bool in_strips = scratch.tiles() >= 16 && Index{batch} * scratch.tiles() >= 64;
  const Schedule schedule(batch, scratch.tiles(), in_strips ? Product::strip_columns : 1,
                          panel.columns);
  const auto kernel = is_regular(p) ? tiles_kernel<Product, true> : tiles_kernel<Product, false>;
  KILN_TRY(allow_shared(kernel, shared_bytes));
  KILN_TRY(start(prepare_kernel<T>, {Index{batch} * scratch.tiles(), tile_size, 0, copied.a},
                 queue.stream, p, copied, scratch, panel));
  const int blocks = std::min(schedule.tasks(), queue.device.multiprocessors);
  return start(kernel, {blocks, tile_threads, shared_bytes, true}, queue.stream, p, copied, scratch,
               schedule, panel.offset);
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
