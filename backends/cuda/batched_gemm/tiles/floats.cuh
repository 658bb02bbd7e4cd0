#pragma once

// Large products of floats, on a tile product. Both operands are first packed as bfloat16 words.

#include "batched_gemm/tiles/order.cuh"
#include "batched_gemm/tiles/packing.cuh"
#include "blocks/fragment_epilogue.cuh"

namespace kiln::cuda::batched_gemm {

template <class Product>
struct PackedJob {
  using Feed = ChunkFeed<Product::chunk_bytes>;

  BatchedGemmProblem<float, float> p;
  TileOrder order;
  PackedTiles<float> a, b;
  unsigned* ticket;
  Index whole_depth;

  __host__ __device__ unsigned tickets() const { return order.count(); }
  __device__ Index rule_depth() const { return whole_depth; }
  __device__ TileTask task(unsigned number) const { return order.task(number); }
  static __device__ int& along(TileTask& task) { return task.row; }
  __device__ bool has(const TileTask& task) const { return task.row < order.down; }

  __device__ Feed feed(const TileTask& task) const {
    return tiles_feed<Product>(a.tile(task.matrix, task.row, 0),
                               b.tile(task.matrix, task.column, 0), a.deep);
  }

  template <class Subtract, class Stages>
  __device__ __forceinline__ void compute(const TileTask& task, const Subtract& subtract,
                                          Stages& /*ring*/) const {
    FullWarpTile<float> warp_tile{};
    subtract(
        warp_tile, [] {}, a.deep, false);
    const TileTask same = task.afresh();
    store_sums(warp_tile.fragment, p.alpha, p.beta,
               tile_of(slice(p.c, same.matrix), same.row, same.column), Strided<float, 2>{},
               warp_index() * warp_rows, false);
  }
};

// The later groups of columns add to what the earlier ones left.
template <class Product>
cudaError_t start_floats(const BatchedGemmProblem<float, float>& p, const TileGroup& group,
                         char* memory, const Queue& queue) {
  const Index columns = Index{group.deep} * tile_size;
  for (Index matrix = 0; matrix < p.batch(); matrix += group.matrices) {
    for (Index k = 0; k < p.k(); k += columns) {
      const auto some = [&](const auto& all) { return segment(all, matrix, group.matrices); };
      const BatchedGemmProblem<float, float> part{block(some(p.a), 0, k, p.m(), columns),
                                                  block(some(p.b), k, 0, columns, p.n()), some(p.c),
                                                  p.alpha, k == 0 ? p.beta : 1};
      const TileOrder order{static_cast<int>(part.batch()), tiles_in(p.m()), tiles_in(p.n())};
      const PackedTiles<float> a{order.down, tiles_in(part.k()), false, p.a.stride[0] == 0,
                                 memory + cache_line};
      const PackedTiles<float> b{order.across, a.deep, false, p.b.stride[0] == 0,
                                 a.base + a.bytes(order.matrices)};
      const PackedJob<Product> job{part, order, a, b, reinterpret_cast<unsigned*>(memory), p.k()};
      KILN_TRY(
          pack_operands<Product>({part.a, a}, {transposed(part.b), b}, job.ticket, queue.stream));
      KILN_TRY(start_tasks<Product>(job, queue));
    }
  }
  return cudaSuccess;
}

}  // namespace kiln::cuda::batched_gemm
