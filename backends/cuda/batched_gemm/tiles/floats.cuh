#pragma once

// Large products of floats, on a tile product. Both operands are first packed as bfloat16 words.

#include "batched_gemm/tiles/order.cuh"
#include "blocks/fragment_epilogue.cuh"

namespace kiln::cuda::batched_gemm {

template <class Product>
struct PackedJob {
  BatchedGemmProblem<float, float> p;
  TileOrder order;
  PackedTiles<float> a, b;
  unsigned* ticket;
  Index whole_depth;

  __host__ __device__ unsigned tickets() const { return order.count(); }
  __device__ Index rule_depth() const { return whole_depth; }
  __device__ TileTask task(unsigned number) const { return order.task(number); }

  __host__ __device__ unsigned tiles_of(const PackedTiles<float>& operand) const {
    return (operand.shared ? 1U : order.matrices) * operand.down * operand.deep;
  }

  template <class Stages>
  __device__ void feed(const TileTask& task, Stages& ring) const {
#pragma unroll 1
    for (int k = 0; k < a.deep; ++k)
      fill_tile<Product>(ring, a.tile(task.matrix, task.row, k),
                         b.tile(task.matrix, task.column, k));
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

// A block to a tile of either operand. It also starts the tickets.
template <class Product>
__global__ __launch_bounds__(consumer_threads) void pack_operands_kernel(
    const __grid_constant__ PackedJob<Product> job) {
  if (blockIdx.x == 0 && threadIdx.x == 0) *job.ticket = 0;
  const bool of_a = blockIdx.x < job.tiles_of(job.a);
  const PackedTiles<float>& packed = of_a ? job.a : job.b;
  const unsigned number = of_a ? blockIdx.x : blockIdx.x - job.tiles_of(job.a);
  const int depth = number % packed.deep;
  const int row = number / packed.deep % packed.down;
  const int matrix = number / packed.deep / packed.down;
  pack_tile<Product>(tile_of(slice(of_a ? job.p.a : transposed(job.p.b), matrix), row, depth),
                     false, packed.tile(matrix, row, depth));
}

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
      KILN_TRY(start(pack_operands_kernel<Product>,
                     {job.tiles_of(a) + job.tiles_of(b), consumer_threads}, queue.stream, job));
      KILN_TRY(start_tasks<Product>(job, queue));
    }
  }
  return cudaSuccess;
}

}  // namespace kiln::cuda::batched_gemm
