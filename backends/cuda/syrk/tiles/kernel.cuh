#pragma once

// n > 128, on a tile product. The operand is packed first, and then no task waits for another:
//
//   C(i, j) = alpha·Σₖ A(i, k)·A(j, k)ᵀ + beta·C(i, j)   for j ≤ i; k ≤ j if A is triangular

#include "blocks/fragment_epilogue.cuh"
#include "blocks/tile_product/tasks.cuh"
#include "syrk/kernels.hpp"

namespace kiln::cuda::syrk {

// A block to a tile. It also starts the tickets.
template <class Product, class T>
__global__ __launch_bounds__(consumer_threads) void pack_operand_kernel(
    const __grid_constant__ RankKForm<T> p, Index first_matrix, Index first_depth,
    PackedTiles<T> packed, unsigned* ticket) {
  if (blockIdx.x == 0 && threadIdx.x == 0) *ticket = 0;
  if (packed.deep == 0) return;
  const int depth = blockIdx.x % packed.deep;
  const int row = blockIdx.x / packed.deep % packed.down;
  const int matrix = blockIdx.x / packed.deep / packed.down;
  const auto tile = tile_of(p.lower_operand(first_matrix + matrix), row, first_depth + depth);
  if ((packed.lower && depth > row) || tile.extent[0] <= 0) return;
  pack_tile<Product>(tile, packed.lower && depth == row, packed.tile(matrix, row, depth));
}

// The row of the entry of a triangle with this number, counting row by row.
inline __device__ int row_in_triangle(unsigned number) {
  const int row = static_cast<int>((sqrtf(8.0F * number + 1) - 1) / 2);
  return triangle_number(row) > number        ? row - 1
         : triangle_number(row + 1) <= number ? row + 1
                                              : row;
}

template <class Product>
struct TileJob {
  using T = typename Product::T;
  using Feed = ChunkFeed<Product::chunk_bytes>;

  RankKForm<T> p;
  Index first_matrix;
  int matrices;
  PackedTiles<T> a;
  unsigned* ticket;

  __host__ __device__ unsigned tickets() const {
    return matrices * static_cast<unsigned>(triangle_number(a.down));
  }
  __device__ Index rule_depth() const { return p.a.extent[2]; }

  // Tickets go across bands of rows, so that the blocks at work share few enough packed tiles for
  // L2. They start from the last, which is the deepest of a triangular operand.
  __device__ TileTask task(unsigned number) const {
    constexpr int band = 12;
    const auto each = static_cast<unsigned>(triangle_number(a.down));
    const unsigned own = each - 1 - number % each;
    const int top = row_in_triangle(own) / band * band;
    const int height = min(band, a.down - top);
    const auto within = static_cast<int>(own - triangle_number(top));
    TileTask task{static_cast<int>(number / each), top + within % height, within / height};
    if (task.column >= top) {
      const int row = row_in_triangle(within - top * height);
      task.row = top + row;
      task.column = top + within - top * height - static_cast<int>(triangle_number(row));
    }
    return task.row * tile_size < p.order_of(first_matrix + task.matrix) ? task : TileTask{};
  }

  static __device__ int& along(TileTask& task) { return task.row; }
  __device__ bool has(const TileTask& task) const {
    return task.row >= task.column && task.row * tile_size < p.order_of(first_matrix + task.matrix);
  }

  __device__ Feed feed(const TileTask& task) const {
    return tiles_feed<Product>(a.tile(task.matrix, task.row, 0),
                               Product::group == 1 && task.row == task.column
                                   ? nullptr
                                   : a.tile(task.matrix, task.column, 0),
                               depth(task));
  }

  template <class Subtract, class Stages>
  __device__ __forceinline__ void compute(const TileTask& task, const Subtract& subtract,
                                          Stages& /*ring*/) const {
    FullWarpTile<T> warp_tile{};
    subtract(
        warp_tile, [] {}, depth(task), task.row == task.column);
    const TileTask same = task.afresh();
    const auto mirror = tile_of(transposed(result(same)), same.row, same.column);
    store_sums(warp_tile.fragment, p.alpha, p.beta, tile(same),
               p.triangular ? mirror : Strided<T, 2>{}, warp_index() * warp_rows,
               task.row == task.column);
  }

 private:
  __device__ int depth(const TileTask& task) const { return a.lower ? task.column + 1 : a.deep; }
  __device__ Strided<T, 2> result(const TileTask& task) const {
    return p.lower_result(first_matrix + task.matrix);
  }
  __device__ Strided<T, 2> tile(const TileTask& task) const {
    return tile_of(result(task), task.row, task.column);
  }
};

// The later groups of columns add to what the earlier ones left.
template <class Product, class T>
cudaError_t start_groups(const RankKForm<T>& p, const TileGroup& group, void* memory,
                         const Queue& queue) {
  for (Index matrix = 0; matrix < p.batch() && order_at(p, matrix) > 0; matrix += group.matrices) {
    const int down = tiles_in(order_at(p, matrix));
    const Index deep = p.triangular ? down : ceil_div(p.depth(), tile_size);
    TileJob<Product> job{p,
                         matrix,
                         static_cast<int>(std::min(group.matrices, p.batch() - matrix)),
                         {down, 0, p.triangular, false, static_cast<char*>(memory) + cache_line},
                         static_cast<unsigned*>(memory)};
    for (Index first = 0; first == 0 || first < deep; first += group.deep, job.p.beta = 1) {
      job.a.deep = static_cast<int>(std::min<Index>(group.deep, deep - first));
      KILN_TRY(
          start(pack_operand_kernel<Product, T>,
                {std::max<Index>(1, Index{job.matrices} * down * job.a.deep), consumer_threads},
                queue.stream, p, matrix, first, job.a, job.ticket));
      KILN_TRY(start_tasks<Product>(job, queue));
    }
  }
  return cudaSuccess;
}

template <class FloatProduct, class DoubleProduct>
cudaError_t start_tiles(Any<RankKForms> form, const Plan& plan, void* scratch, const Queue& queue) {
  return form.visit([&](const auto& p) {
    using Product = std::conditional_t<sizeof(p.alpha) == 4, FloatProduct, DoubleProduct>;
    return start_groups<Product>(p, plan.parameters<TileGroup>(), scratch, queue);
  });
}

}  // namespace kiln::cuda::syrk
