#pragma once

// What the tile kernel's warps share. A block has two tasks in hand, so that the next one's ticket,
// scales and operands arrive while the consumers finish the one before.

#include "blocks/diagonal_tile.cuh"
#include "blocks/tile_product/contract.cuh"
#include "cholesky/tiles/scratch.hpp"

namespace kiln::cuda {

template <class T>
struct TaskSlot {
  alignas(16) Scale<T> row_scales[tile_size];
  union {
    Scale<T> column_scales[tile_size];
    T diagonal[tile_size];  // For a diagonal tile.
  };
  Task task;
  ptx::Barrier assigned;
  ptx::Barrier finished[tile_warps];  // For each panel, once its packed copy is written.

  // A whole consumer warp calls this.
  __device__ void finish(int panel, Lane lane) {
    __syncwarp();
    if (lane.index == 0) finished[panel].arrive();
  }
};

template <class Product>
struct TileShared {
  using T = Real<typename Product::T>;
  static constexpr int group = Product::group;

  Ring<Product::stages> ring;
  union {
    typename Product::Storage product;
    PanelBuffers<T, tile_order<typename Product::T> / core_size> panels;
  };
  TaskSlot<T> slots[2];
  // Each thread that takes part in a task arrives here as it starts, and so has left the other
  // slot: the consumers, the zeroing warp, the producer and the publisher.
  ptx::Barrier started;
  typename Product::State state;

  __device__ void init() {
    ring.init();
    started.init(consumer_threads + warp_size + 2);
    for (TaskSlot<T>& slot : slots) {
      slot.assigned.init(warp_size);
      for (ptx::Barrier& barrier : slot.finished) barrier.init(tile_warps);
    }
    ptx::publish_barriers();
  }

  // A consumer warp calls these once its share is finished. The spare warps publish it.
  __device__ void after_pivots(const Task& /*task*/) {}
  __device__ void after_panel(const Task& /*task*/, int /*panel*/) {}

  // Calls `run(slot, its parity, task)` for each of the block's tasks.
  template <class Run>
  __device__ __forceinline__ void for_each_task(const Run& run) {
    for (unsigned count = 0;; ++count) {
      TaskSlot<T>& slot = slots[count % 2];
      slot.assigned.wait(count / 2 % 2);
      const Task task = slot.task;
      if (task.matrix == Task::none) return;
      started.arrive();
      run(slot, count / 2 % 2, task);
    }
  }
};

}  // namespace kiln::cuda
