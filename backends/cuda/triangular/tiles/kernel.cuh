#pragma once

// n > 128, left-looking on a tile product. A task holds the transpose of tile (i, j) of b, so that
// the work on the diagonal stays within each warp:
//
//   trsm   X(i, j) = L(i, i)⁻¹·(alpha·B(i, j) − Σₖ L(i, k)·X(k, j))     over k < i
//   trmm   Y(i, j) = L(i, i)·X(i, j) + Σₖ L(i, k)·X(k, j)               for X = alpha·B
//
// Each task packs its own X for those below it: trsm last, and trmm first.

#include <cuda/atomic>

#include "blocks/packed_triangle.cuh"
#include "blocks/tile_product/tasks.cuh"
#include "triangular/kernels.hpp"
#include "triangular/tiles/scratch.hpp"

namespace kiln::cuda::triangular {

// A packed triangle passes through the ring in parts, each from this row of core matrices on.
__host__ __device__ constexpr int part_start(int part) {
  return part == 0 ? 0 : part == 1 ? 9 : part == 2 ? 13 : tile_fragments;
}
inline constexpr int triangle_parts = 3;
inline constexpr std::size_t triangle_bytes = cores_before(tile_fragments) * sizeof(CoreMatrix);

// A block to a tile.
template <class Product, class T>
__global__ __launch_bounds__(consumer_threads) void pack_triangles_kernel(
    const __grid_constant__ LeftForm<T> p, Index first_matrix, PackedTiles<T> packed) {
  const int column = blockIdx.x % packed.down;
  const int row = blockIdx.x / packed.down % packed.down;
  const int matrix = blockIdx.x / packed.down / packed.down;
  const Strided<const T, 2> tile = tile_of(p.lower(first_matrix + matrix), row, column);
  if (column > row || tile.extent[0] <= 0) return;
  char* const to = packed.tile(matrix, row, column);
  if (column < row) return pack_tile<Product>(tile, false, to);
  extern __shared__ __align__(128) char memory[];
  auto* const cores = reinterpret_cast<CoreMatrix*>(memory);
  pack_triangle(tile, p.unit, p.solves(), tile_fragments, cores);
  for (int core = warp_index(); core < cores_before(tile_fragments); core += tile_warps)
    reinterpret_cast<CoreMatrix*>(to)[core][lane_index()] = cores[core][lane_index()];
}

template <class Product, bool Solves>
struct TileJob {
  using T = typename Product::T;
  using Counter = ::cuda::atomic_ref<int, ::cuda::thread_scope_device>;

  LeftForm<T> p;
  Index first_matrix, first_strip;
  TileScratch<T> scratch;
  unsigned* ticket;

  __host__ __device__ unsigned strips() const { return scratch.matrices * scratch.x.down; }
  __host__ __device__ unsigned tickets() const { return strips() * scratch.l.down; }
  __device__ Index rule_depth() const { return Solves || sizeof(T) == 4 ? INT_MAX : p.order(); }

  // Tickets go row by row through a few strips at a time. That keeps what the blocks at work read
  // within L2. A short strip's tasks are too quick to hide the chain of a trsm, so more of those go
  // together.
  __device__ TileTask task(unsigned number) const {
    const unsigned down = scratch.l.down;
    const unsigned most = Solves ? min(gridDim.x, max(32U, 1024 / down)) : 32;
    const unsigned first = number / (most * down) * most;
    const unsigned width = min(most, strips() - first);
    const unsigned strip = first + (number - first * down) % width;
    const TileTask task{static_cast<int>(strip / scratch.x.down),
                        static_cast<int>((number - first * down) / width),
                        static_cast<int>(strip % scratch.x.down)};
    const bool exists = task.row >= first_depth(task) &&
                        task.row * tile_size < p.order_of(first_matrix + task.matrix);
    return exists ? task : TileTask{};
  }

  template <class Stages>
  __device__ void feed(const TileTask& task, Stages& ring) const {
    const auto feed_triangle = [&] {
#pragma unroll
      for (int step = 0; step < triangle_parts; ++step) {
        const int part = Solves ? step : triangle_parts - 1 - step;
        const int first = cores_before(part_start(part));
        ring.fill(scratch.l.tile(task.matrix, task.row, task.row) + first * sizeof(CoreMatrix),
                  nullptr, (cores_before(part_start(part + 1)) - first) * sizeof(CoreMatrix));
      }
    };
    if (!Solves) feed_triangle();
#pragma unroll 1
    for (int k = first_depth(task); k < task.row; ++k) {
      while (packers(task, k).load(::cuda::memory_order_acquire) < tile_warps) {
      }
      ptx::fence_before_copy();
      fill_tile<Product>(ring, scratch.x.tile(task.matrix, task.column, k),
                         scratch.l.tile(task.matrix, task.row, k));
    }
    if (Solves) feed_triangle();
  }

  template <class Subtract, class Stages>
  __device__ __forceinline__ void compute(const TileTask& task, const Subtract& subtract,
                                          Stages& ring) const {
    const auto rows = [&] {
      return FragmentRows<T>(tile(task.afresh()), warp_index() * warp_rows);
    };
    FullWarpTile<T> warp_tile;
    auto& x = warp_tile.fragment;
    if (Solves && p.from_identity) {
      set_identity(x, warp_index() * warp_rows - (task.row - first_depth(task)) * tile_size);
    } else {
      rows().read(x);
    }
    const auto scale = [&] { scale_fragments(x, p.alpha, x); };
    if constexpr (Solves) {
      subtract(warp_tile, scale, task.row - first_depth(task), false);
      use_triangle(x, ring);
      publish(task, x);
    } else {
      scale();
      publish(task, x);
      use_triangle(x, ring);
      subtract(
          warp_tile, [] {}, task.row, false);
      scale_fragments(x, T{-1}, x);
    }
    rows().write(x);
  }

 private:
  __device__ Strided<T, 2> tile(const TileTask& task) const {
    return tile_of(transposed(p.lower_sides(first_matrix + task.matrix)), first_strip + task.column,
                   task.row);
  }

  // The identity's strips start with zeros.
  __device__ int first_depth(const TileTask& task) const {
    return Solves && p.from_identity ? static_cast<int>(first_strip) + task.column : 0;
  }

  __device__ Counter packers(const TileTask& task, int row) const {
    int* const counters = reinterpret_cast<int*>(ticket) + cache_line / sizeof(int);
    return Counter(counters[scratch.x.index(task.matrix, task.column, row)]);
  }

  __device__ __forceinline__ void publish(const TileTask& task,
                                          const Fragment<T> (&x)[tile_fragments]) const {
    if (task.row == scratch.x.deep) return;
    put_fragments<Product>(scratch.x.tile(task.matrix, task.column, task.row), x);
    __syncwarp();
    if (lane_index() == 0) packers(task, task.row).fetch_add(1, ::cuda::memory_order_release);
  }

  template <int Step = 0, class Stages>
  static __device__ __forceinline__ void use_parts(Fragment<double> (&x)[tile_fragments],
                                                   Stages& ring) {
    constexpr int part = Solves ? Step : triangle_parts - 1 - Step;
    const auto* const cores = reinterpret_cast<const CoreMatrix*>(ring.take());
    if constexpr (Solves) {
      solve_rows<T, part_start(part), part_start(part + 1)>(x, cores);
    } else {
      multiply_rows<T, part_start(part), part_start(part + 1)>(x, cores);
    }
    ring.release();
    if constexpr (Step + 1 < triangle_parts) use_parts<Step + 1>(x, ring);
  }

  // x ← x·L(i, i)⁻ᵀ, or −x·L(i, i)ᵀ.
  template <class Stages>
  static __device__ __forceinline__ void use_triangle(Fragment<T> (&x)[tile_fragments],
                                                      Stages& ring) {
    Fragment<double> wide[tile_fragments];
    convert_fragments(wide, x);
    if constexpr (!Solves && sizeof(T) == 8) {
#pragma unroll
      for (Fragment<double>& fragment : wide) fragment = in_operand_order(fragment);
    }
    use_parts(wide, ring);
    convert_fragments(x, wide);
  }
};

template <class Product, class T>
cudaError_t start_groups(const LeftForm<T>& p, const TileGroup& group, void* memory,
                         const Queue& queue) {
  KILN_TRY(allow_shared(pack_triangles_kernel<Product, T>, triangle_bytes));
  for (Index matrix = 0; matrix < p.batch() && order_at(p, matrix) > 0; matrix += group.matrices) {
    const Index order = order_at(p, matrix);
    const Index strips = ceil_div(p.from_identity ? order : p.columns(), tile_size);
    TileScratch<T> scratch(order, shares_triangle(p),
                           {std::min(group.matrices, p.batch() - matrix), group.strips});
    scratch.place(memory);
    const Index triangles = scratch.l.shared ? 1 : scratch.matrices;
    KILN_TRY(start(pack_triangles_kernel<Product, T>,
                   {triangles * scratch.l.down * scratch.l.down, consumer_threads, triangle_bytes},
                   queue.stream, p, matrix, scratch.l));
    for (Index strip = 0; strip < strips; strip += group.strips) {
      scratch.x.down = static_cast<int>(std::min(group.strips, strips - strip));
      KILN_TRY(cudaMemsetAsync(memory, 0, scratch.counter_bytes(), queue.stream));
      auto* const ticket = static_cast<unsigned*>(memory);
      KILN_TRY(p.solves() ? start_tasks<Product>(
                                TileJob<Product, true>{p, matrix, strip, scratch, ticket}, queue)
                          : start_tasks<Product>(
                                TileJob<Product, false>{p, matrix, strip, scratch, ticket}, queue));
    }
  }
  return cudaSuccess;
}

template <class FloatProduct, class DoubleProduct>
cudaError_t start_tiles(Any<LeftForms> form, const Plan& plan, void* scratch, const Queue& queue) {
  return form.visit([&](const auto& p) {
    using Product = std::conditional_t<sizeof(p.alpha) == 4, FloatProduct, DoubleProduct>;
    return start_groups<Product>(p, plan.parameters<TileGroup>(), scratch, queue);
  });
}

}  // namespace kiln::cuda::triangular
