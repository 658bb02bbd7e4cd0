#pragma once

// What a task of the tile kernel needs besides its arithmetic: a ticket, its scales, the packed
// tiles of other blocks, and telling them of its own.

#include <cuda/atomic>

#include "blocks/other_triangle.cuh"
#include "cholesky/launchers.hpp"
#include "cholesky/tiles/shared.cuh"

namespace kiln::cuda {

using ProgressRef = ::cuda::atomic_ref<int, ::cuda::thread_scope_device>;

// The schedule is that of the largest matrix, so tickets for tiles that a matrix lacks are dropped.
template <class T>
__device__ Task take_ticket(const CholeskyProblem<T>& p, const TileScratch& scratch,
                            Schedule& schedule) {
  for (;;) {
    unsigned ticket = lane_index() == 0 ? atomicAdd(scratch.next_ticket(), 1) : 0;
    ticket = __shfl_sync(all_lanes, ticket, 0);
    if (ticket >= static_cast<unsigned>(schedule.tasks())) return {Task::none, 0, 0};
    const Task task = schedule.at(static_cast<int>(ticket));
    if (!detail::is_irregular(p) ||
        task.row * tile_order<T> < unless_skipped(p, p.l, task.matrix).extent[0])
      return task;
  }
}

// For a warp.
template <class T>
__device__ __forceinline__ void fetch_scales(TaskSlot<T>& slot, const TileScratch& scratch,
                                             const Task& task) {
  constexpr int each = tile_size / warp_size;
  const int first = lane_index() * each;
  const auto [matrix, row, column] = task;
  const auto row_scales = load_pack<each>(scratch.scales<T>(matrix, row) + first);
  if (row == column) {
#pragma unroll
    for (int i = 0; i < each; i += 2)
      store_pack(slot.diagonal + first + i,
                 load_pack<2>(scratch.diagonal<T>(matrix, row) + first + i));
  } else {
    store_pack(slot.column_scales + first,
               load_pack<each>(scratch.scales<T>(matrix, column) + first));
  }
  store_pack(slot.row_scales + first, row_scales);
}

// The chunks of a task's product. Below the diagonal, a stage then holds each panel of the diagonal
// tile.
template <class Product>
struct TileFeed {
  static constexpr bool waits = true;
  static constexpr int chunk_panels = tile_warps / tile_chunks<Product>;

  ChunkFeed<chunk_bytes> product;
  const char* diagonal;
  int *a_progress, *b_progress;
  int count;

  TileFeed() = default;
  __device__ TileFeed(const TileScratch& scratch, const Task& task)
      : product{scratch.packed_tile(task.matrix, task.row, 0),
                Product::group == 1 && task.row == task.column
                    ? nullptr
                    : scratch.packed_tile(task.matrix, task.column, 0),
                task.column * tile_chunks<Product>},
        diagonal(scratch.packed_diagonal(task.matrix, task.column)),
        a_progress(scratch.progress(task.matrix, task.row)),
        b_progress(scratch.progress(task.matrix, task.column)),
        count(product.count + (task.row == task.column ? 0 : tile_warps)) {}

  __device__ StageCopy copy(int i) const {
    using T = typename Product::T;
    constexpr int block_bytes = PackedPanel<T>::warp_pairs * sizeof(Pair<Real<T>>);
    const int panel = i - product.count;
    if (panel < 0) return product.copy(i);
    return {diagonal + blocks_before(panel) * block_bytes, nullptr,
            (tile_warps - panel) * block_bytes};
  }

  __device__ int poll(int i) const {
    const auto published = [](int* progress) {
      return ProgressRef(*progress).load(::cuda::memory_order_acquire);
    };
    const int of_a = i < product.count ? published(a_progress) / chunk_panels : product.count;
    if (product.b == nullptr || of_a < min(i + 1, product.count)) return of_a;
    const int panels = published(b_progress);
    const int of_both = min(of_a, panels / chunk_panels);
    return of_both < product.count ? of_both
                                   : product.count + panels - product.count * chunk_panels;
  }
};

// Tells the other blocks of this many of a task's panels. It needs a fence across the device.
inline __device__ void publish_panels(int* progress, const Task& task, int panels) {
  ProgressRef(*progress).store(task.column * tile_warps + panels, ::cuda::memory_order_release);
}

// For a thread that does nothing else. If it falls behind, it publishes several panels at once.
template <class Product, class T>
__device__ __forceinline__ void publish_as_finished(TaskSlot<T>& slot, unsigned parity,
                                                    const Task& task, int* progress) {
  // Below the diagonal, only whole chunks are read.
  const int step = task.row == task.column ? 1 : TileFeed<Product>::chunk_panels;
#pragma unroll 1
  for (int panel = 1; panel <= tile_warps; ++panel) {
    slot.finished[panel - 1].wait(parity);
    if ((panel & (step - 1)) != 0 || task.matrix == Task::rehearsal) continue;
    if (panel < tile_warps && slot.finished[panel + step - 1].has_ended(parity)) continue;
    publish_panels(progress, task, panel);
  }
}

// A warp zeroes these strips of the tile's mirror image.
template <class T>
__device__ __forceinline__ void zero_mirror(const CholeskyProblem<T>& p, const Task& task,
                                            int first, int end) {
  if (task.matrix == Task::rehearsal || p.other == OtherTriangle::keep) return;
  zero_strips<tile_order<T>>(
      tile_at(p.mixed.matrix(p.l, task.matrix), false, task.column, task.row),
      task.row == task.column, first, end);
}

}  // namespace kiln::cuda
