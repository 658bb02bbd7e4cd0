#pragma once

// n > 128, left-looking on a tile product. A task holds the transpose of tile (i, j) of b, so that
// the work on the diagonal stays within each warp:
//
//   trsm   X(i, j) = L(i, i)⁻¹·(alpha·B(i, j) − Σₖ L(i, k)·X(k, j))     over k < i
//   trmm   Y(i, j) = L(i, i)·X(i, j) + Σₖ L(i, k)·X(k, j)               for X = alpha·B
//
// Each task packs its own X for those below it: trsm last, and trmm first.

#include <cuda/atomic>

#include "blocks/tile_product/tasks.cuh"
#include "triangular/kernels.hpp"
#include "triangular/tiles/diagonal.cuh"
#include "triangular/tiles/scratch.hpp"

namespace kiln::cuda::triangular {

template <class Product, class T = typename Product::T>
using DiagonalOf = std::conditional_t<Product::avoids_fp64, InFp32, InFp64<T>>;

using Packers = ::cuda::atomic_ref<int, ::cuda::thread_scope_device>;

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
  DiagonalOf<Product>::pack(tile, p.unit, p.solves(), to);
}

// The triangle comes after a trsm's product, and before a trmm's.
template <class Product, bool Solves>
struct TriangularFeed {
  static constexpr bool waits = true;
  static constexpr int parts = DiagonalOf<Product>::parts;
  static constexpr int before = Solves ? 0 : parts;

  ChunkFeed<Product::chunk_bytes> product;
  const char* triangle;
  int* packers;  // For each of the product's tiles of x.
  int count;

  __device__ bool is_chunk(int i) const { return Solves ? i < product.count : i >= before; }

  __device__ StageCopy copy(int i) const {
    if (is_chunk(i)) return product.copy(i - before);
    return DiagonalOf<Product>::copy(triangle, Solves ? i - product.count : parts - 1 - i);
  }

  __device__ int poll(int i) const {
    if (!is_chunk(i)) return Solves ? count : before;
    const int tile = (i - before) / tile_chunks<Product>;
    const bool is_packed = Packers(packers[tile]).load(::cuda::memory_order_acquire) == tile_warps;
    return is_packed ? before + (tile + 1) * tile_chunks<Product> : 0;
  }
};

template <class Product, bool Solves>
struct TileJob {
  using T = typename Product::T;
  using Feed = TriangularFeed<Product, Solves>;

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

  // The identity's strips differ in depth, so they form no pairs.
  static __device__ int& along(TileTask& task) { return task.column; }
  __device__ bool has(const TileTask& task) const { return task.column < scratch.x.down; }

  __device__ Feed feed(const TileTask& task) const {
    const int first = first_depth(task);
    const auto product =
        tiles_feed<Product>(scratch.x.tile(task.matrix, task.column, first),
                            scratch.l.tile(task.matrix, task.row, first), task.row - first);
    return {product, scratch.l.tile(task.matrix, task.row, task.row), packers(task, first),
            product.count + Feed::parts};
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
      DiagonalOf<Product>::template use<Solves>(x, ring);
      publish(task, x);
    } else {
      scale();
      publish(task, x);
      DiagonalOf<Product>::template use<Solves>(x, ring);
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

  __device__ int* packers(const TileTask& task, int row) const {
    int* const counters = reinterpret_cast<int*>(ticket) + cache_line / sizeof(int);
    return counters + scratch.x.index(task.matrix, task.column, row);
  }

  __device__ __forceinline__ void publish(const TileTask& task,
                                          const Fragment<T> (&x)[tile_fragments]) const {
    if (task.row == scratch.x.deep) return;
    put_fragments<Product>(scratch.x.tile(task.matrix, task.column, task.row), x);
    __syncwarp();
    if (lane_index() == 0)
      Packers(*packers(task, task.row)).fetch_add(1, ::cuda::memory_order_release);
  }
};

template <class Product, class T>
cudaError_t start_groups(const LeftForm<T>& p, const TileGroup& group, void* memory,
                         const Queue& queue) {
  constexpr std::size_t triangle_bytes = DiagonalOf<Product>::packing_bytes;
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
