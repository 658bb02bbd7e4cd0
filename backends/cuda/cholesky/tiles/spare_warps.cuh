#pragma once

// The tile kernel's four warps that do no arithmetic. They take tickets, copy finished tiles in,
// publish results, and zero the other triangle.

#include <cuda/atomic>

#include "blocks/other_triangle.cuh"
#include "blocks/prefetch.cuh"
#include "cholesky/launchers.hpp"
#include "cholesky/tiles/handover.cuh"
#include "cholesky/tiles/shared.cuh"
#include "cholesky/tiles/tuning.hpp"
#include "ptx/dependent_launch.cuh"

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
        task.row * tile_size < unless_skipped(p, p.l, task.matrix).extent[0])
      return task;
  }
}

// A kernel's instructions come from main memory as they are first reached, which would cost the
// first diagonal tile as long again as its pivots. So blocks that are not needed yet run ahead of
// it through the same code, on a tile that has no entries. For a warp.
template <class Shared>
__device__ void assign_rehearsal(Shared& shared) {
  auto& slot = shared.slots[0];
  if (lane_index() == 0) slot.task = {Task::rehearsal, 0, 0};
  slot.assigned.arrive();
  shared.started.wait(0);
  slot.finished[rehearsed_warps - 1].wait(0);
}

// For a warp. The others touch global memory only for its tasks, so it alone waits for the kernel
// before.
template <class Shared, class T>
__device__ void assign(Shared& shared, const CholeskyProblem<T>& p, Copied copied,
                       const TileScratch& scratch, Schedule schedule, const TileTuning& tuning) {
  constexpr int each = tile_size / warp_size;
  const int first = lane_index() * each;
  const bool rehearses = blockIdx.x >= tuning.first_to_rehearse;
  if (rehearses) assign_rehearsal(shared);
  ptx::grid_dependency_sync();
  for (unsigned count = rehearses ? 1 : 0;; ++count) {
    TaskSlot<T>& slot = shared.slots[count % 2];
    const Task task = take_ticket(p, scratch, schedule);
    const auto [matrix, row, column] = task;
    if (lane_index() == 0) slot.task = task;
    if (matrix == Task::none) return slot.assigned.arrive();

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
    slot.assigned.arrive();
    if (count > 0)
      prefetch_tile<warp_size>(
          tile_at(p.mixed.matrix(p.a, matrix), copied.a && copied.packed, row, column));
    shared.started.wait(count % 2);
    // The next task's traffic would slow the fences of a tile on the chain.
    const bool holds_back = tuning.polls && row - column < 2;
    slot.finished[holds_back ? tile_warps - 1 : tuning.panel_before_ticket].wait(count / 2 % 2);
  }
}

// Watches one row of tiles.
struct Progress {
  int* published;
  int seen = 0;

  __device__ void await(int panels) {
    if (seen >= panels) return;
    while (seen < panels) seen = ProgressRef(*published).load(::cuda::memory_order_acquire);
    ptx::fence_before_copy();
  }
};

// Publishing needs a fence across the device, which this thread sits out in place of the consumer
// warps. If it falls behind, it publishes several panels at once.
template <class Product>
__device__ void publish(TileShared<Product>& shared, const TileScratch& scratch, bool polls) {
  shared.for_each_task([&](auto& slot, unsigned parity, const Task& task) {
    int* const progress = scratch.progress(task.matrix, task.row);
    // A tile that polls may be ahead of its neighbour's last count, which must not come later.
    if (polls && task.row == task.column) Progress{progress}.await(task.column * tile_warps);
    // Below the diagonal, only whole chunks are read.
    const int step = task.row == task.column ? 1 : tile_warps / tile_chunks<Product>;
#pragma unroll 1
    for (int panel = 1; panel <= tile_warps; ++panel) {
      slot.finished[panel - 1].wait(parity);
      if ((panel & (step - 1)) != 0 || task.matrix == Task::rehearsal) continue;
      if (panel < tile_warps && slot.finished[panel + step - 1].has_ended(parity)) continue;
      ProgressRef(*progress).store(task.column * tile_warps + panel, ::cuda::memory_order_release);
    }
  });
}

// For one thread. After a task's product, a stage holds one panel of the diagonal tile.
template <class Product>
__device__ void produce(TileShared<Product>& shared, const TileScratch& scratch, bool polls) {
  constexpr int chunks = tile_chunks<Product>;
  constexpr int block_bytes = warp_rows * warp_rows * sizeof(typename Product::T);
  RingCursor ring(shared.ring);
  shared.for_each_task([&](auto& /*slot*/, unsigned /*parity*/, const Task& task) {
    const auto [matrix, row, column] = task;
    Progress a_row{scratch.progress(matrix, row)};
    Progress b_row{scratch.progress(matrix, column)};
    const char* a_chunk = scratch.packed_tile(matrix, row, 0);
    const char* b_chunk = scratch.packed_tile(matrix, column, 0);
    const int polled = polls && row == column && column > 0 ? chunks - first_polled_chunk : 0;
    for (int count = 1; count <= column * chunks - polled; ++count) {
      a_row.await(count * (tile_warps / chunks));
      if (row != column) b_row.await(count * (tile_warps / chunks));
      ring.fill(a_chunk, row != column ? b_chunk : nullptr, chunk_bytes);
      a_chunk += chunk_bytes;
      b_chunk += chunk_bytes;
    }
#pragma unroll 1
    for (int count = 0; count < polled; ++count) ring.pass_empty();
    const char* packed = scratch.packed_diagonal(matrix, column);
    for (int panel = 0; panel < tile_warps && row != column; ++panel) {
      const int bytes = (tile_warps - panel) * block_bytes;
      b_row.await(column * tile_warps + panel + 1);
      ring.fill(packed, nullptr, bytes);
      packed += bytes;
    }
  });
}

// A warp zeroes the mirror image of each tile. It starts with the consumers: earlier, its stores
// would hold up the fences of the task before.
template <class Shared, class T>
__device__ void zero_mirrors(Shared& shared, const CholeskyProblem<T>& p) {
  unsigned count = 0;
  shared.for_each_task([&](auto& /*slot*/, unsigned /*parity*/, const Task& task) {
    shared.started.wait(count++ % 2);
    if (task.matrix == Task::rehearsal || p.other == OtherTriangle::keep) return;
    zero_strips<tile_size>(tile_at(p.mixed.matrix(p.l, task.matrix), false, task.column, task.row),
                           task.row == task.column, 0, tile_warps);
  });
}

}  // namespace kiln::cuda
