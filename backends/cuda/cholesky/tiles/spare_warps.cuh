#pragma once

// The tile kernel's four warps that do no arithmetic. They take tickets, copy finished tiles in,
// publish results, and zero the other triangle.

#include <cuda/atomic>

#include "blocks/prefetch.cuh"
#include "cholesky/launchers.hpp"
#include "cholesky/tiles/shared.cuh"

namespace kiln::cuda {

using ProgressRef = ::cuda::atomic_ref<int, ::cuda::thread_scope_device>;

// The next ticket is taken once this panel is finished. The rest of the task then takes a few
// microseconds, so the ticket never waits long in a busy block.
inline constexpr int panel_before_ticket = 2;

// The schedule is that of the largest matrix, so tickets for tiles that a matrix lacks are dropped.
template <class T>
__device__ Task take_ticket(const CholeskyProblem<T>& p, const TileScratch& scratch,
                            Schedule& schedule) {
  for (;;) {
    unsigned ticket = lane_index() == 0 ? atomicAdd(scratch.next_ticket(), 1) : 0;
    ticket = __shfl_sync(all_lanes, ticket, 0);
    if (ticket >= static_cast<unsigned>(schedule.tasks())) return {-1, 0, 0};
    const Task task = schedule.at(static_cast<int>(ticket));
    if (!detail::is_irregular(p) ||
        task.row * tile_size < unless_skipped(p, p.l, task.matrix).extent[0])
      return task;
  }
}

// For a warp.
template <class Shared, class T>
__device__ void assign(Shared& shared, const CholeskyProblem<T>& p, Copied copied,
                       const TileScratch& scratch, Schedule schedule) {
  constexpr int each = tile_size / warp_size;
  const int first = lane_index() * each;
  for (unsigned count = 0;; ++count) {
    TaskSlot<T>& slot = shared.slots[count % 2];
    const Task task = take_ticket(p, scratch, schedule);
    const auto [matrix, row, column] = task;
    if (lane_index() == 0) slot.task = task;
    if (matrix < 0) return slot.assigned.arrive();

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
    slot.finished[panel_before_ticket].wait(count / 2 % 2);
  }
}

// Publishing needs a fence across the device, which this thread sits out in place of the consumer
// warps. If it falls behind, it publishes several panels at once.
template <class Shared>
__device__ void publish(Shared& shared, const TileScratch& scratch) {
  shared.for_each_task([&](auto& slot, unsigned parity, const Task& task) {
    for (int panel = 0; panel < tile_warps;) {
      slot.finished[panel++].wait(parity);
      while (panel < tile_warps && slot.finished[panel].has_ended(parity)) ++panel;
      ProgressRef(*scratch.progress(task.matrix, task.row))
          .store(task.column * tile_warps + panel, ::cuda::memory_order_release);
    }
  });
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

// For one thread. After a task's product, a stage holds one panel of the diagonal tile.
template <class Product>
__device__ void produce(TileShared<Product>& shared, const TileScratch& scratch) {
  constexpr int chunks = tile_chunks<Product>;
  constexpr int block_bytes = warp_rows * warp_rows * sizeof(typename Product::T);
  RingCursor ring(shared.ring);
  shared.for_each_task([&](auto& /*slot*/, unsigned /*parity*/, const Task& task) {
    const auto [matrix, row, column] = task;
    Progress a_row{scratch.progress(matrix, row)};
    Progress b_row{scratch.progress(matrix, column)};
    const char* a_chunk = scratch.packed_tile(matrix, row, 0);
    const char* b_chunk = scratch.packed_tile(matrix, column, 0);
    for (int count = 1; count <= column * chunks; ++count) {
      a_row.await(count * (tile_warps / chunks));
      if (row != column) b_row.await(count * (tile_warps / chunks));
      ring.fill(a_chunk, row != column ? b_chunk : nullptr, chunk_bytes);
      a_chunk += chunk_bytes;
      b_chunk += chunk_bytes;
    }
    const char* packed = scratch.packed_diagonal(matrix, column);
    for (int panel = 0; panel < tile_warps && row != column; ++panel) {
      const int bytes = (tile_warps - panel) * block_bytes;
      b_row.await(column * tile_warps + panel + 1);
      ring.fill(packed, nullptr, bytes);
      packed += bytes;
    }
  });
}

// For a warp.
template <class T>
__device__ void zero_tile(Strided<T, 2> tile) {
  constexpr int wide = 16 / sizeof(T);
  if (tile.stride[0] < tile.stride[1]) tile = transposed(tile);
  const auto lines = static_cast<int>(tile.extent[0]);
  const auto length = static_cast<int>(tile.extent[1]);
  const auto zero = [&](auto zeros) {
    constexpr int count = sizeof(zeros) / sizeof(T);
    const int j = lane_index() * count;
    T* address = &tile(0, j);
#pragma unroll 2
    for (int i = 0; i < lines; ++i, address += tile.stride[0]) {
#pragma unroll
      for (int ahead = 0; ahead < tile_size; ahead += warp_size * count) {
        if (j + ahead < length)
          store_pack(address + ahead * (count > 1 ? 1 : tile.stride[1]), zeros);
      }
    }
  };
  const bool aligned = tile.stride[1] == 1 && tile.stride[0] % wide == 0 && length % wide == 0 &&
                       reinterpret_cast<std::uintptr_t>(tile.data) % 16 == 0;
  aligned ? zero(Pack<T, wide>{}) : zero(Pack<T, 1>{});
}

// A warp zeroes the mirror image of each tile below the diagonal.
template <class Shared, class T>
__device__ void zero_mirrors(Shared& shared, const CholeskyProblem<T>& p) {
  shared.for_each_task([&](auto& /*slot*/, unsigned /*parity*/, const Task& task) {
    if (task.row != task.column && p.other == OtherTriangle::zero)
      zero_tile(tile_at(p.mixed.matrix(p.l, task.matrix), false, task.column, task.row));
  });
}

}  // namespace kiln::cuda
