#pragma once

// The persistent kernel that trsm, trmm, syrk and the update build on a tile product. A task is a
// 128 by 128 tile of the result. Eight consumer warps do the arithmetic. One producer thread takes
// tickets and fills the ring, if the product has spare warps. A `Job` has:
//
//   ticket, tickets()   a counter that starts at 0, and how many there are
//   rule_depth()        the K of GEMM's accuracy rule
//   task(ticket)        a `TileTask`, which may be `is_void`
//   feed(task)          its `Feed`
//   compute(task, subtract, ring)
//                       for the consumers. `subtract(warp_tile, prepare, tiles, diagonal)` is the
//                       product's, and takes 0 tiles too.
//   along, has(task)    for pairs: the index in which partners differ, and whether one exists
//
// A task may wait for those with earlier tickets, which have all started.

#include "blocks/fragment_rows.cuh"
#include "blocks/pairs.hpp"
#include "blocks/tile_product/contract.cuh"
#include "blocks/tile_product/copy_ring.cuh"
#include "blocks/tile_product/pairs.cuh"

namespace kiln::cuda {

struct TileTask {
  int matrix = -1, row = 0, column = 0;

  __device__ bool is_void() const { return matrix < 0; }

  // For a whole warp. The assembler cannot then keep a tile's addresses in registers from an
  // earlier use.
  __device__ TileTask afresh() const {
    const auto again = [](int value) { return __shfl_sync(all_lanes, value, 0); };
    return {again(matrix), again(row), again(column)};
  }
};

template <class U>
__device__ Strided<U, 2> tile_of(const Strided<U, 2>& matrix, Index row, Index column) {
  return block(matrix, row * tile_size, column * tile_size, tile_size, tile_size);
}

// Packs a warp's fragments, which start at this panel of the tile.
template <class Product, class T, int Count>
__device__ __forceinline__ void put_fragments(char* packed_tile, const Fragment<T> (&x)[Count],
                                              int first_panel = 0) {
  static_assert(PackedTiles<T>::tile_bytes == tile_entries * Product::operand_bytes);
#pragma unroll
  for (int b = 0; b < Count; b += 2)
    Product::put(packed_tile, first_panel + b / 2, Panel<T>{{x[b], x[b + 1]}, {x[b], x[b + 1]}});
}

// A block packs a tile of the caller's matrix, or its lower triangle.
template <class Product, class T>
__device__ __forceinline__ void pack_tile(const Strided<const T, 2>& tile, bool lower,
                                          char* packed_tile) {
  FragmentRows<const T> rows(tile, warp_index() * warp_rows);
  if (lower) rows.keep_lower(warp_index() * warp_rows);
  Fragment<T> x[32 / sizeof(T)];
#pragma unroll 1
  for (int first = 0; first < tile_fragments; first += 32 / sizeof(T)) {
    rows.read(x, first);
    put_fragments<Product>(packed_tile, x, first / 2);
  }
}

// Over this many packed tiles of each operand, or of the first alone.
template <class Product>
__device__ ChunkFeed<Product::chunk_bytes> tiles_feed(const char* a, const char* b, int tiles) {
  return {a, b, tiles * tile_chunks<Product>};
}

// Void once there is none left.
template <class Job>
__device__ __forceinline__ TileTask next_task(const Job& job) {
  TileTask next;
  for (unsigned ticket; next.is_void() && (ticket = atomicAdd(job.ticket, 1)) < job.tickets();)
    next = job.task(ticket);
  return next;
}

// The same for each block of a pair. Two partners go on the ticket of the first.
template <class Job>
__device__ __forceinline__ TileTask next_paired_task(const Job& job, TaskMailbox& mailbox,
                                                     unsigned count) {
  if (ptx::cluster_rank() == 1) return mailbox.take<TileTask>(count);
  for (;;) {
    const TileTask own = next_task(job);
    TileTask partner = own;
    Job::along(partner) ^= 1;
    const bool has_partner = !own.is_void() && job.has(partner);
    if (has_partner && Job::along(partner) % 2 == 0) continue;
    mailbox.post(has_partner ? partner : idle_beside(own), count);
    return own;
  }
}

// For the consumers. `for_each_task(use)` gives them their tasks.
template <class Product, class Job, class Shared, class Stages, class Each>
__device__ __forceinline__ void compute_tasks(const Job& job, Shared& shared, Stages& ring,
                                              const Each& for_each_task) {
  typename Product::Cursor cursor(shared.state);
  cursor.keep_gemm_rule(job.rule_depth());
  const auto subtract = [&](auto& warp_tile, const auto& prepare, int tiles, bool diagonal) {
    if (tiles == 0) return prepare();
    Product::template subtract<tile_chunks<Product>>(warp_tile, prepare, ring, shared.product,
                                                     cursor, tiles, diagonal);
  };
  for_each_task([&](const TileTask& task) {
    if constexpr (Product::group == 2) {
      if (is_idle<2>(task)) {
        const auto feed = job.feed(followed<2>(task));
        pass_stages(ring, feed.before);
        Product::accompany(ring, cursor, (feed.count - feed.parts) / tile_chunks<Product>);
        return pass_stages(ring, feed.parts - feed.before);
      }
    }
    job.compute(task, subtract, ring);
  });
  cursor.close(ring);
}

template <class Product>
struct TaskShared {
  Ring<Product::stages, Product::chunk_bytes> ring;
  typename Product::Storage product;
  typename Product::State state;
  ptx::Barrier assigned, taken;
  TileTask task;

  template <class Job, class Use>
  __device__ __forceinline__ void assign_tasks(const Job& job, const Use& use) {
    for (unsigned parity = 1;; parity ^= 1) {
      TileTask next;
      if constexpr (Product::group == 2) {
        next = next_paired_task(job, state.mailbox, parity ^ 1);
      } else {
        next = next_task(job);
      }
      taken.wait(parity);
      task = next;
      assigned.arrive();
      if (next.is_void()) return;
      use(next);
    }
  }

  template <class Use>
  __device__ __forceinline__ void for_each_task(const Use& use) {
#pragma unroll 1
    for (unsigned parity = 0;; parity ^= 1) {
      assigned.wait(parity);
      const TileTask next = task;
      taken.arrive();
      if (next.is_void()) return;
      use(next);
    }
  }
};

// What the warps that do no arithmetic keep. With 40, the assembler for Hopper takes the task out
// of the uniform registers, and the consumers of doubles spill it.
template <class T>
inline constexpr int spare_registers =
#if __CUDA_ARCH__ == 900
    sizeof(T) == 8 ? 32 :
#endif
                   40;

template <class Product, class Job>
__global__ __launch_bounds__(tile_threads,
                             1) void product_tiles_kernel(const __grid_constant__ Job job) {
  extern __shared__ __align__(128) char memory[];
  auto& shared = *reinterpret_cast<TaskShared<Product>*>(memory);
  if (threadIdx.x == 0) {
    shared.ring.init();
    shared.assigned.init(1);
    shared.taken.init(consumer_threads);
    ptx::publish_barriers();
  }
  shared.state.open();
  __syncthreads();

  RingCursor ring(shared.ring);
  // A pair's producer needs more registers.
  constexpr int for_tickets = Product::group == 2 ? 8 : 0;
  if (warp_index() < tile_warps) {
    ptx::grow_registers<232 - for_tickets>();
    compute_tasks<Product>(job, shared, ring, [&](const auto& use) { shared.for_each_task(use); });
  } else {
    ptx::shrink_registers<spare_registers<typename Product::T> + 2 * for_tickets>();
    if (threadIdx.x != consumer_threads) return;
    shared.assign_tasks(job, [&](const TileTask& task) {
      const auto feed = job.feed(followed<Product::group>(task));
      fill_stages<Product>(ring, feed, feed.count);
    });
  }
}

template <class Product, class Job>
struct EightWarpsTaskShared {
  typename Product::Storage product;
  typename Product::State state;
  TileTask task;
  CopyRing<typename Job::Feed, Product::chunk_bytes> ring;
};

template <class Product, class Job>
__global__ __launch_bounds__(consumer_threads,
                             1) void eight_warps_tasks_kernel(const __grid_constant__ Job job,
                                                              int stages) {
  extern __shared__ __align__(128) char memory[];
  auto& shared = *reinterpret_cast<EightWarpsTaskShared<Product, Job>*>(memory);
  if (threadIdx.x == 0) shared.ring.init(stages);
  CopyCursor ring(shared.ring);
  compute_tasks<Product>(job, shared, ring, [&](const auto& use) {
#pragma unroll 1
    for (;;) {
      if (threadIdx.x == 0) {
        shared.task = next_task(job);
        if (!shared.task.is_void()) shared.ring.feed = job.feed(shared.task);
      }
      __syncthreads();
      if (shared.task.is_void()) return;
      ring.start();
      use(shared.task);
      __syncthreads();
    }
  });
}

template <class Product, class Job>
cudaError_t start_tasks(const Job& job, const Queue& queue) {
  const Index blocks = std::min<Index>(job.tickets(), queue.device.multiprocessors);
  if constexpr (Product::has_spare_warps) {
    constexpr std::size_t shared_bytes = sizeof(TaskShared<Product>);
    static_assert(shared_bytes <= most_shared_bytes);
    KILN_TRY(allow_shared(product_tiles_kernel<Product, Job>, shared_bytes));
    return start(
        product_tiles_kernel<Product, Job>,
        {whole_groups(blocks, Product::group), tile_threads, shared_bytes, false, Product::group},
        queue.stream, job);
  } else {
    const CopyRingSize<EightWarpsTaskShared<Product, Job>> size(queue.device);
    KILN_TRY(allow_shared(eight_warps_tasks_kernel<Product, Job>, size.bytes()));
    return start(eight_warps_tasks_kernel<Product, Job>, {blocks, consumer_threads, size.bytes()},
                 queue.stream, job, size.stages);
  }
}

}  // namespace kiln::cuda
