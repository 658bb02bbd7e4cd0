#pragma once

// Packs an operand (batch, rows, k) of floats as bfloat16 words.

#include "batched_gemm/kernels.hpp"
#include "blocks/staging.cuh"
#include "blocks/tile_product/tasks.cuh"
#include "ptx/async_copy.cuh"

namespace kiln::cuda::batched_gemm {

// A block takes a tile. Of batch-fastest matrices it takes a warp's share of one panel of 32, so
// that it reads whole lines.
struct Packing {
  static constexpr int panels = tile_size / warp_rows;
  using Staged = float[consumer_threads][warp_size + 1];

  Strided<const float, 3> from;
  PackedTiles<float> to;
  bool is_interleaved;
  unsigned groups;

  Packing(const Strided<const float, 3>& operand, const PackedTiles<float>& packed)
      : from(operand),
        to(packed),
        is_interleaved(varies_fastest(operand)),
        groups(packed.shared ? 1 : ceil_div(operand.extent[0], is_interleaved ? warp_size : 1)) {}

  __host__ __device__ Index blocks() const {
    return Index{groups} * to.down * to.deep * (is_interleaved ? tile_warps * panels : 1);
  }

  template <class Product>
  __device__ __forceinline__ void pack_whole(unsigned number) const {
    const int depth = number % to.deep;
    const int row = number / to.deep % to.down;
    const int matrix = number / to.deep / to.down;
    pack_tile<Product>(tile_of(slice(from, matrix), row, depth), false,
                       to.tile(matrix, row, depth));
  }

  // A lane holds 8 entries of a panel, and a warp stages one of them for every lane.
  template <class Product>
  __device__ __forceinline__ void pack_interleaved(unsigned number, Staged& staged) const {
    const Index first = Index{number % groups} * warp_size;
    const int down = number / groups % (to.down * tile_warps);
    const int along = number / groups / (to.down * tile_warps);
    const int warp = threadIdx.x / warp_size;
    const Index row = down * warp_rows + warp / 2 % 2 * core_size;
    const Index k = along * warp_rows + warp / 4 * core_size + warp % 2;
#pragma unroll 8
    for (int lane = 0; lane < warp_size; ++lane) {
      const bool inside = first + lane_index() < from.extent[0] &&
                          row + lane / 4 < from.extent[1] && k + lane % 4 * 2 < from.extent[2];
      ptx::copy_async<sizeof(float)>(&staged[warp * warp_size + lane][lane_index()],
                                     &from(first + lane_index(), row + lane / 4, k + lane % 4 * 2),
                                     inside ? sizeof(float) : 0);
    }
    await_staging();
    for (int matrix = warp; matrix < min(from.extent[0] - first, Index{warp_size});
         matrix += tile_warps) {
      Panel<float> x;
#pragma unroll
      for (int at = 0; at < 8; ++at)
        x.l[at / 4].core[at / 2 % 2].at[at % 2] = staged[at * warp_size + lane_index()][matrix];
      Product::put(to.tile(first + matrix, down / tile_warps, along / panels), along % panels, x,
                   down % tile_warps);
    }
  }
};

// It also starts the tickets.
template <class Product>
__global__ __launch_bounds__(consumer_threads) void pack_operands_kernel(
    const __grid_constant__ Packing a, const __grid_constant__ Packing b, unsigned* ticket) {
  extern __shared__ __align__(128) char memory[];
  if (blockIdx.x == 0 && threadIdx.x == 0) *ticket = 0;
  const bool of_a = blockIdx.x < a.blocks();
  const Packing& own = of_a ? a : b;
  const unsigned number = of_a ? blockIdx.x : blockIdx.x - a.blocks();
  if (!own.is_interleaved) return own.pack_whole<Product>(number);
  own.pack_interleaved<Product>(number, *reinterpret_cast<Packing::Staged*>(memory));
}

template <class Product>
cudaError_t pack_operands(const Packing& a, const Packing& b, unsigned* ticket,
                          cudaStream_t stream) {
  return start(pack_operands_kernel<Product>,
               {a.blocks() + b.blocks(), consumer_threads,
                a.is_interleaved || b.is_interleaved ? sizeof(Packing::Staged) : 0},
               stream, a, b, ticket);
}

}  // namespace kiln::cuda::batched_gemm
