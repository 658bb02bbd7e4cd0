#pragma once

// The tile kernel's four warps that do no arithmetic. They take tickets, copy finished tiles in,
// publish results, and zero the other triangle.

#include "blocks/prefetch.cuh"
#include "cholesky/tiles/handover.cuh"
#include "cholesky/tiles/pairs.cuh"
#include "cholesky/tiles/tuning.hpp"
#include "ptx/dependent_launch.cuh"

namespace kiln::cuda {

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
  const bool rehearses = blockIdx.x >= tuning.first_to_rehearse;
  if (rehearses) assign_rehearsal(shared);
  ptx::grid_dependency_sync();
  for (unsigned count = rehearses ? 1 : 0;; ++count) {
    TaskSlot<Real<T>>& slot = shared.slots[count % 2];
    Task given;
    if constexpr (Shared::group == 2) {
      given = take_paired_ticket(p, scratch, schedule, shared.state.mailbox, count);
    } else {
      given = take_ticket(p, scratch, schedule);
    }
    const Task task = followed<Shared::group>(given);
    const auto [matrix, row, column] = task;
    if (lane_index() == 0) slot.task = given;
    if (matrix == Task::none) return slot.assigned.arrive();

    fetch_scales(slot, scratch, task);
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

// This thread sits out the fences in place of the consumer warps.
template <class Product>
__device__ void publish(TileShared<Product>& shared, const TileScratch& scratch, bool polls) {
  shared.for_each_task([&](auto& slot, unsigned parity, const Task& task) {
    if (is_idle<Product::group>(task)) return;
    int* const progress = scratch.progress(task.matrix, task.row);
    // A tile that polls may be ahead of its neighbour's last count, which must not come later.
    if (polls && task.row == task.column && task.column > 0) {
      while (ProgressRef(*progress).load(::cuda::memory_order_acquire) < task.column * tile_warps) {
      }
    }
    publish_as_finished<Product>(slot, parity, task, progress);
  });
}

// For one thread.
template <class Product>
__device__ void produce(TileShared<Product>& shared, const TileScratch& scratch, bool polls) {
  RingCursor ring(shared.ring);
  shared.for_each_task([&](auto& /*slot*/, unsigned /*parity*/, const Task& task) {
    const TileFeed<Product> feed(scratch, followed<Product::group>(task));
    const bool is_polled = polls && task.row == task.column && task.column > 0;
    const int polled = is_polled ? tile_chunks<Product> - first_polled_chunk : 0;
    fill_stages<Product>(ring, feed, feed.count - polled);
#pragma unroll 1
    for (int count = 0; count < polled; ++count) ring.pass_empty();
  });
}

// A warp zeroes the mirror image of each tile. It starts with the consumers: earlier, its stores
// would hold up the fences of the task before.
template <class Shared, class T>
__device__ void zero_mirrors(Shared& shared, const CholeskyProblem<T>& p) {
  unsigned count = 0;
  shared.for_each_task([&](auto& /*slot*/, unsigned /*parity*/, const Task& task) {
    shared.started.wait(count++ % 2);
    if (!is_idle<Shared::group>(task)) zero_mirror(p, task, 0, tile_warps);
  });
}

}  // namespace kiln::cuda
