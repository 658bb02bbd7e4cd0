#pragma once

// n > 128: persistent blocks finish the 128 by 128 tiles of all matrices, left-looking. A task
// loads tile (i, j) into registers and computes
//
//   S = A(i, j) − Σₖ L(i, k)·L(j, k)ᵀ over k < j     syrk or gemm: the tile product
//   L(j, j) = chol(S), or L(i, j) = S·L(j, j)⁻ᵀ      potrf or trsm
//
// Eight consumer warps do the arithmetic, one producer thread waits for finished tiles and copies
// them in, and one thread takes tickets and publishes results.

#include <cuda/atomic>

#include "blocks/tile_product/contract.cuh"
#include "blocks/warp_tile_io.cuh"
#include "cholesky/launchers.hpp"
#include "cholesky/tiles/scratch.hpp"
#include "ptx/dependent_launch.cuh"

namespace kiln::cuda {

inline constexpr int part_panels = tile_warps / tile_parts;
inline constexpr int spare_threads = 2 * warp_size;

template <class Product>
struct TileShared {
  Ring<Product::stages> ring;
  union {
    typename Product::Storage product;
    PanelBuffers<typename Product::T, tile_fragments> panels;
  };
  typename Product::T diagonal[tile_size];
  ptx::Barrier assigned, finished[tile_parts];
  Task task;  // Its matrix is negative when there is no more work.
  typename Product::State state;

  // Returns the next task. `parity` belongs to the calling thread, and starts at 0.
  __device__ Task next_task(unsigned& parity) {
    assigned.wait(parity);
    parity ^= 1;
    return task;
  }
};

using ProgressRef = ::cuda::atomic_ref<int, ::cuda::thread_scope_device>;

// A block to a row of tiles. The diagonal must be read now: in place, the factor overwrites it.
template <class T>
__global__ __launch_bounds__(tile_size) void prepare_kernel(
    const __grid_constant__ CholeskyProblem<T> p, Copied copied, TileScratch scratch, int offset) {
  ptx::grid_dependency_sync();
  const int matrix = blockIdx.x / scratch.tiles();
  const int row = blockIdx.x % scratch.tiles();
  const auto tile = tile_at(unless_skipped(p, p.a, matrix), copied.a && copied.packed, row, row);
  const int i = threadIdx.x;
  const T entry = i < tile.extent[0] ? tile(i, i) + detail::shift_at(p, matrix) : 0;
  const T scale = i < tile.extent[0] ? scale_for(entry) : 1;
  scratch.scales<T>(matrix, row)[i] = scale;
  scratch.diagonal<T>(matrix, row)[i] = entry * scale * scale;
  if (threadIdx.x != 0) return;
  *scratch.progress(matrix, row) = 0;
  if (row == 0 && offset == 0 && !detail::skips(p, matrix)) p.info(p.mixed.index(matrix)) = 0;
  if (blockIdx.x == 0) *scratch.next_ticket() = 0;
}

// Publishing needs a fence across the device, which this thread sits out in place of the consumer
// warps. The schedule is that of the largest matrix, so tickets for tiles that a matrix lacks are
// dropped.
template <class Shared, class T>
__device__ void assign_and_publish(Shared& shared, const CholeskyProblem<T>& p,
                                   const TileScratch& scratch, Schedule schedule) {
  unsigned ticket = atomicAdd(scratch.next_ticket(), 1);
  for (unsigned parity = 0;; parity ^= 1) {
    Task task;
    for (;; ticket = atomicAdd(scratch.next_ticket(), 1)) {
      task = ticket < static_cast<unsigned>(schedule.tasks())
                 ? schedule.at(static_cast<int>(ticket))
                 : Task{-1, 0, 0};
      if (task.matrix < 0 || !detail::is_irregular(p) ||
          task.row * tile_size < unless_skipped(p, p.l, task.matrix).extent[0])
        break;
    }
    shared.task = task;
    shared.assigned.arrive();
    if (task.matrix < 0) return;
    for (int part = 0; part < tile_parts; ++part) {
      shared.finished[part].wait(parity);
      if (part == tile_parts - 1) ticket = atomicAdd(scratch.next_ticket(), 1);
      ProgressRef(*scratch.progress(task.matrix, task.row))
          .store(task.column * tile_parts + part + 1, ::cuda::memory_order_release);
    }
  }
}

// Watches one row of tiles.
struct Progress {
  int* published;
  int seen = 0;

  __device__ void await(int parts) {
    if (seen >= parts) return;
    while (seen < parts) seen = ProgressRef(*published).load(::cuda::memory_order_acquire);
    ptx::fence_before_copy();
  }
};

template <class Product>
__device__ void feed_ring(TileShared<Product>& shared, const TileScratch& scratch) {
  constexpr int chunks = tile_chunks<Product>;
  constexpr int block_bytes = warp_rows * warp_rows * sizeof(typename Product::T);
  RingCursor ring(shared.ring);
  for (unsigned parity = 0;;) {
    const auto [matrix, row, column] = shared.next_task(parity);
    if (matrix < 0) return;
    shared.finished[tile_parts - 1].arrive();  // The task may be overwritten after this.

    Progress a_row{scratch.progress(matrix, row)};
    Progress b_row{scratch.progress(matrix, column)};
    const char* a_chunk = scratch.packed_tile(matrix, row, 0);
    const char* b_chunk = scratch.packed_tile(matrix, column, 0);
    for (int count = 1; count <= column * chunks; ++count) {
      const int parts = (count * tile_parts + chunks - 1) / chunks;
      a_row.await(parts);
      if (row != column) b_row.await(parts);
      ring.fill(a_chunk, row != column ? b_chunk : nullptr, chunk_bytes);
      a_chunk += chunk_bytes;
      b_chunk += chunk_bytes;
    }
    for (int part = 0; part < tile_parts && row != column; ++part) {
      const int first = blocks_before(part * part_panels);
      b_row.await(column * tile_parts + part + 1);
      ring.fill(scratch.packed_diagonal(matrix, column) + first * block_bytes, nullptr,
                (blocks_before((part + 1) * part_panels) - first) * block_bytes);
    }
  }
}

// Spare warps fetch a diagonal tile's diagonal, and zero the mirror image of each other tile.
template <class Shared, class T>
__device__ void assist(Shared& shared, const CholeskyProblem<T>& p, const TileScratch& scratch) {
  for (unsigned parity = 0;;) {
    const auto [matrix, row, column] = shared.next_task(parity);
    if (matrix < 0) return;
    shared.finished[tile_parts - 1].arrive();  // The task may be overwritten after this.
    if (row == column) {
      for (int i = threadIdx.x % spare_threads; i < tile_size; i += spare_threads)
        shared.diagonal[i] = scratch.diagonal<T>(matrix, row)[i];
      ptx::arrive(1, consumer_threads + spare_threads);
    }
    if (row == column || p.other == OtherTriangle::keep) continue;
    Strided<T, 2> tile = tile_at(p.mixed.matrix(p.l, matrix), false, column, row);
    if (tile.stride[0] < tile.stride[1]) tile = transposed(tile);
    const auto lines = static_cast<int>(tile.extent[0]);
    const auto length = static_cast<int>(tile.extent[1]);
    const int j = threadIdx.x % spare_threads;
    T* address = &tile(0, j);
#pragma unroll 4
    for (int i = 0; i < lines; ++i, address += tile.stride[0]) {
#pragma unroll
      for (int ahead = 0; ahead < tile_size; ahead += spare_threads) {
        if (j + ahead < length) address[ahead * tile.stride[1]] = 0;
      }
    }
  }
}

template <class Product, class T>
__device__ __forceinline__ void factor_diagonal(
    FullWarpTile<T>& warp_tile, TileShared<Product>& shared, const WarpTileWriter<T>& writer,
    const CholeskyProblem<T>& p, const TileScratch& scratch, const Task& task, int offset) {
  const int own = warp_index();
  const int first = task.row * tile_size;
  const int left = static_cast<int>(p.mixed.matrix(p.l, task.matrix).extent[0]) - first;
  const int order = min(tile_size, left);
  const bool last = left <= tile_size;
  Pair<T>* const packed_tile =
      reinterpret_cast<Pair<T>*>(scratch.packed_diagonal(task.matrix, task.row));
  const auto packed_panel = [&](int panel) {
    return packed_tile + blocks_before(panel) * PackedPanel<T>::warp_pairs;
  };
  int part = 0;
  const auto solved = [&](int panel, const Panel<T>& x) {
    if (!last) PackedPanel<T>::put(packed_panel(panel), own - panel, x);
    if (panel % part_panels == part_panels - 1) shared.finished[part++].arrive();
    writer.write(panel, x);
  };
  const auto arrived = [&] { add_to_diagonal(warp_tile, shared.diagonal); };
  const auto factored = [&](const Panel<T>& x, const PanelHead<T>& head) {
#pragma unroll
    for (int core = 0; core < head_cores; ++core) {
      if (!last) packed_panel(own)[core * warp_size + lane_index()] = head[core];
    }
    while (part < tile_parts) shared.finished[part++].arrive();
    writer.write(own, x);
    writer.zero_beyond(order, p.other);
  };
  // The diagonal has come, and the packed panels take over the product's storage.
  ptx::sync(1, consumer_threads + spare_threads);
  if (own * warp_rows < order)
    factor_tile(warp_tile, shared.panels,
                {&p.info(p.mixed.index(task.matrix)), offset + first, order}, solved, arrived,
                factored);
  while (part < tile_parts) shared.finished[part++].arrive();
}

template <class Product, class T>
__device__ __forceinline__ void solve_below(FullWarpTile<T>& warp_tile, TileShared<Product>& shared,
                                            const WarpTileWriter<T>& writer,
                                            RingCursor<Product::stages>& ring, char* packed_tile) {
  const Pair<T>* packed = nullptr;
#pragma unroll 1
  for (int panel = 0; panel < tile_warps; ++panel) {
    if (panel % part_panels == 0) packed = reinterpret_cast<const Pair<T>*>(ring.take());
    const Panel<T> x = solve_panel(warp_tile, packed, [] {});
    Product::put(packed_tile, panel, x);
    const bool ends_part = panel % part_panels == part_panels - 1;
    if (ends_part) shared.finished[panel / part_panels].arrive();
    advance(warp_tile, x, packed, tile_warps - 1 - panel);
    if (ends_part) ring.release();
    writer.write(panel, x);
    packed += (tile_warps - panel) * PackedPanel<T>::warp_pairs;
  }
}

// A failed matrix runs to its end like any other, on NaNs, so nothing waits for it in vain.
template <class Product, class T>
__device__ __forceinline__ void finish_tiles(TileShared<Product>& shared,
                                             const CholeskyProblem<T>& p, Copied copied,
                                             const TileScratch& scratch, int offset) {
  RingCursor ring(shared.ring);
  typename Product::Cursor cursor(shared.state);
  for (unsigned parity = 0;;) {
    const Task task = shared.next_task(parity);
    if (task.matrix < 0) return cursor.close(ring);
    const bool diagonal = task.row == task.column;
    FullWarpTile<T> warp_tile;
    load_warp_tile(
        warp_tile,
        tile_at(p.mixed.matrix(p.a, task.matrix), copied.a && copied.packed, task.row, task.column),
        diagonal);
    const auto scale = [&] {
      scale_warp_tile(warp_tile, scratch.scales<T>(task.matrix, task.row),
                      scratch.scales<T>(task.matrix, task.column));
    };
    if (task.column == 0) scale();
    if (task.column > 0)
      Product::subtract(warp_tile, scale, ring, shared.product, cursor, task.column, diagonal);
    const WarpTileWriter<T> writer(
        tile_at(p.mixed.matrix(p.l, task.matrix), copied.l && copied.packed, task.row, task.column),
        diagonal && p.other == OtherTriangle::keep, scratch.scales<T>(task.matrix, task.row));
    if (diagonal) {
      factor_diagonal(warp_tile, shared, writer, p, scratch, task, offset);
    } else {
      solve_below(warp_tile, shared, writer, ring,
                  scratch.packed_tile(task.matrix, task.row, task.column));
    }
  }
}

template <class Product, bool Regular>
__global__ __launch_bounds__(tile_threads, 1) void tiles_kernel(
    const __grid_constant__ CholeskyProblem<typename Product::T> given, Copied copied,
    const __grid_constant__ TileScratch scratch, Schedule schedule, int offset) {
  const auto p = known_as<Regular>(given);
  extern __shared__ __align__(128) char memory[];
  auto& shared = *reinterpret_cast<TileShared<Product>*>(memory);
  if (threadIdx.x == 0) {
    shared.ring.init();
    shared.assigned.init(1);
    for (int part = 0; part < tile_parts; ++part)
      shared.finished[part].init(consumer_threads +
                                 (part == tile_parts - 1 ? 1 + spare_threads : 0));
    ptx::publish_barriers();
  }
  shared.state.open();
  __syncthreads();
  ptx::grid_dependency_sync();

  if (warp_index() < tile_warps) {
    ptx::grow_registers<232>();
    finish_tiles(shared, p, copied, scratch, offset);
  } else {
    ptx::shrink_registers<40>();
    if (threadIdx.x == consumer_threads) feed_ring(shared, scratch);
    if (threadIdx.x == consumer_threads + warp_size)
      assign_and_publish(shared, p, scratch, schedule);
    if (threadIdx.x >= tile_threads - spare_threads) assist(shared, p, scratch);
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
  // In a small matrix, the columns of a strip would wait for each other.
  const Schedule schedule(batch, scratch.tiles(), scratch.tiles() > 64 ? Product::strip_columns : 1,
                          panel.columns);
  const auto kernel = is_regular(p) ? tiles_kernel<Product, true> : tiles_kernel<Product, false>;
  KILN_TRY(allow_shared(kernel, shared_bytes));
  KILN_TRY(start(prepare_kernel<T>, {Index{batch} * scratch.tiles(), tile_size, 0, copied.a},
                 queue.stream, p, copied, scratch, panel.offset));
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
