#pragma once

// Packs the activations into what the tensor cores read as B. A tile of tokens goes along k in core
// matrices of 8 tokens by 16 bytes. Core matrix (step, word, j) holds pair j of that word of each
// of the four lanes that share a row of weights.

#include "nvfp4_gemm/activations.cuh"
#include "nvfp4_gemm/weights.cuh"
#include "ptx/dependent_launch.cuh"

namespace kiln::cuda::nvfp4_gemm {

inline constexpr int packing_threads = 128;
inline constexpr unsigned most_prefetched_rows = 1 << 15;  // About a wave of tiles.

struct PackedTokens {
  uint4* data;
  Index first;  // In the whole of x.
  unsigned tile_tokens, tiles, steps;

  // A warp packs half a step of 8 tokens.
  __host__ __device__ Index warps() const { return Index{tiles} * (tile_tokens / 8) * steps * 2; }
};

// DRAM would otherwise idle until the products begin.
inline __device__ void prefetch_first_step(const Weights& w) {
  constexpr unsigned tile = detail::scale_tile_rows;
  for (unsigned row = blockIdx.x * packing_threads + threadIdx.x;
       row < min(w.rows, most_prefetched_rows); row += gridDim.x * packing_threads) {
    ptx::prefetch_line(w.values_of(row));
    if (w.tile_gap == 0) {
      ptx::prefetch_line(w.scales_of(row));
    } else if (row % tile < tile * step_blocks / line_bytes) {
      ptx::prefetch_line(w.scales_of(row / tile * tile) + row % tile * line_bytes);
    }
  }
}

// Each `Product` has its own, so that the linker keeps that of each architecture.
template <class Product, class In>
__global__ __launch_bounds__(packing_threads) void pack_tokens_kernel(Activations<In> x, Weights w,
                                                                      PackedTokens to) {
  const unsigned warp = blockIdx.x * (packing_threads / warp_size) + threadIdx.x / warp_size;
  const unsigned step = warp / 2 % to.steps;
  const unsigned token = warp / 2 / to.steps * 8 + threadIdx.x % 8;
  const unsigned word = threadIdx.x % (2 * warp_size) / 8;
  prefetch_first_step(w);
  ptx::grid_dependency_sync();
  if (warp >= to.warps()) return;
  Widened<typename Activations<In>::Number> lanes[4];
  x.load(
      lanes, [&](int /*t*/) { return to.first + token; },
      [&](int t) { return column_of<true>(step, word, t, w.blocks * nvfp4_block); });
  const Index column = (Index{token / to.tile_tokens} * to.steps + step) * step_words + word;
#pragma unroll
  for (int j = 0; j < 4; ++j) {
    to.data[(4 * column + j) * to.tile_tokens + token % to.tile_tokens] = {
        lanes[0].pair[j], lanes[1].pair[j], lanes[2].pair[j], lanes[3].pair[j]};
  }
}

template <class Product, class In>
cudaError_t pack_tokens(const Activations<In>& x, const Weights& w, const PackedTokens& to,
                        cudaStream_t stream) {
  const Index packers =
      std::max<Index>(to.warps() * warp_size, std::min(w.rows, most_prefetched_rows));
  return start(pack_tokens_kernel<Product, In>,
               {ceil_div(packers, packing_threads), packing_threads, 0, true}, stream, x, w, to);
}

}  // namespace kiln::cuda::nvfp4_gemm
