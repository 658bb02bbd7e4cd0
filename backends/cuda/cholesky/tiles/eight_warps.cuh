#pragma once

// The tile kernel without spare warps. The consumers do those warps' work, between their tasks or
// where one of them is idle.

#include "blocks/tile_product/copy_ring.cuh"
#include "cholesky/tiles/consumers.cuh"
#include "cholesky/tiles/tasks.cuh"
#include "ptx/dependent_launch.cuh"

namespace kiln::cuda {

template <class Product>
struct EightWarpsShared {
  using T = typename Product::T;

  PanelBuffers<T, tile_order<T> / core_size> panels;
  TaskSlot<Real<T>> slot;
  unsigned parity;  // Of the slot's barriers.
  Schedule schedule;
  typename Product::Storage product;
  typename Product::State state;
  CopyRing<TileFeed<Product>, chunk_bytes> ring;

  __device__ void init(const Schedule& its_schedule, int stages) {
    ring.init(stages);
    for (ptx::Barrier& barrier : slot.finished) barrier.init(tile_warps);
    parity = 1;
    schedule = its_schedule;
  }

  // For a warp.
  __device__ __forceinline__ void assign(const CholeskyProblem<T>& p, const TileScratch& scratch,
                                         bool rehearses) {
    Task task{Task::rehearsal, 0, 0};
    Schedule own = schedule;
    // Every phase of a barrier must be waited for before its next begins.
    if (lane_index() < tile_warps) slot.finished[lane_index()].wait(parity);
    if (!rehearses) {
      ptx::grid_dependency_sync();
      task = take_ticket(p, scratch, own);
      if (task.matrix != Task::none) fetch_scales(slot, scratch, task);
    }
    __syncwarp();
    if (lane_index() != 0) return;
    schedule = own;
    slot.task = task;
    parity ^= 1;
    ring.feed = {scratch, task};
  }

  // The first warp has the first pivots, and nothing to do after them.
  __device__ __forceinline__ void after_pivots(const Task& task) {
    if (threadIdx.x == 0 && task.matrix != Task::rehearsal)
      publish_as_finished<Product>(slot, parity, task, ring.feed.a_progress);
    __syncwarp();
  }

  // Publishing holds a warp up. So the warps share it, and only the diagonal's neighbour, which is
  // on the chain of pivots, publishes before its end.
  __device__ __forceinline__ void after_panel(const Task& task, int panel) {
    const int step = task.row == task.column + 1 ? TileFeed<Product>::chunk_panels : tile_warps;
    if (threadIdx.x == panel * warp_size && ((panel + 1) & (step - 1)) == 0) {
      slot.finished[panel].wait(parity);
      publish_panels(ring.feed.a_progress, task, panel + 1);
    }
    __syncwarp();
  }
};

template <class Product, bool Regular>
__global__ __launch_bounds__(consumer_threads, 1) void eight_warps_kernel(
    const __grid_constant__ CholeskyProblem<typename Product::T> given, Copied copied,
    const __grid_constant__ TileScratch scratch, Schedule schedule, TileTuning tuning, int offset) {
  const auto p = known_as<Regular>(given);
  extern __shared__ __align__(128) char memory[];
  auto& shared = *reinterpret_cast<EightWarpsShared<Product>*>(memory);
  if (threadIdx.x == 0) shared.init(schedule, tuning.stages);
  __syncwarp();
  CopyCursor ring(shared.ring);
  typename Product::Cursor cursor(shared.state);
#pragma unroll 1
  for (bool rehearses = blockIdx.x >= tuning.first_to_rehearse;; rehearses = false) {
    if (warp_index() == 0) shared.assign(p, scratch, rehearses);
    __syncthreads();
    const Task& task = shared.slot.task;
    if (task.matrix == Task::none) return;
    ring.start();
    finish_tile<Product>(shared, shared.slot, ring, cursor,
                         TileCall<typename Product::T>{p, copied, scratch, offset, false}, task);
    zero_mirror(p, task, warp_index(), warp_index() + 1);
    __syncthreads();
  }
}

}  // namespace kiln::cuda
