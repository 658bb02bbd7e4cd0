#pragma once

// What the kernels for many tokens share: passes over the tokens, a block's jobs, and split-K.

#include "blocks/divisor.hpp"
#include "nvfp4_gemm/epilogue.cuh"
#include "nvfp4_gemm/tiles/packing.cuh"

namespace kiln::cuda::nvfp4_gemm {

struct Work {
  PackedTokens x;
  int tokens;  // Of this pass.
  int jobs;
  Divisor token_tiles, splits;
  float* parts;  // Of a split: (splits, tokens, rows).
};

// A block's jobs, one after the other. Neighbouring blocks share their weights.
struct Job {
  int number, token_tile, row_tile, split;
  int step, end_step;

  __device__ Job(const Work& work, int its_number) : number(its_number), token_tile(its_number) {
    split = work.token_tiles.divide(token_tile);
    row_tile = work.splits.divide(split);
    const auto start_of = [&](int part) {
      int all = static_cast<int>(work.x.steps) * part;
      return work.splits.divide(all);
    };
    step = start_of(split);
    end_step = start_of(split + 1);
  }

  __device__ Job next(const Work& work) const {
    return {work, number + static_cast<int>(gridDim.x)};
  }
};

// As `Epilogue::store`, for tokens of this pass. A split's sums go to its part.
template <int Most, class Sum>
__device__ __forceinline__ void store_job(const Epilogue& epilogue, const Work& work,
                                          const Job& job, int token, int step, int count,
                                          unsigned row, unsigned rows, double factor,
                                          const Sum& sum) {
  if (work.splits.value() == 1) {
    epilogue.store<Most>(work.x.first + token, step, count, row, factor, sum);
  } else {
#pragma unroll 4
    for (int i = 0; i < min(count, Most); ++i)
      work.parts[(job.split * work.tokens + token + step * i) * rows + row] = sum(i);
  }
}

inline constexpr int adding_threads = 256;

// Finishes split-K, in the order of the parts.
template <class Product>
__global__ __launch_bounds__(adding_threads) void add_parts_kernel(Epilogue epilogue, Work work,
                                                                   unsigned rows) {
  const unsigned size = work.tokens * rows;
  const unsigned entry = blockIdx.x * adding_threads + threadIdx.x;
  ptx::grid_dependency_sync();
  if (entry >= size) return;
  float sum = 0;
#pragma unroll 8
  for (int part = 0; part < work.splits.value(); ++part) sum += work.parts[part * size + entry];
  epilogue.store<1>(work.x.first + entry / rows, 1, 1, entry % rows,
                    epilogue.factor_of(entry % rows), [&](int) { return sum; });
}

// `multiply(work, blocks)` packs a pass's tokens and starts its jobs.
template <class Product, class Multiply>
cudaError_t for_each_pass(const Weights& w, const Epilogue& epilogue, Index tokens,
                          const Tiles& plan, void* scratch, const Queue& queue,
                          const Multiply& multiply) {
  const TileConfig config = tile_config(plan.tensors, plan.config);
  for (Index first = 0; first < tokens; first += plan.pass_tokens) {
    Work work{};
    work.tokens = static_cast<int>(std::min(plan.pass_tokens, tokens - first));
    work.x = {static_cast<uint4*>(scratch), first, static_cast<unsigned>(config.tokens),
              static_cast<unsigned>(ceil_div(work.tokens, config.tokens)),
              static_cast<unsigned>(ceil_div(w.blocks, step_blocks))};
    work.token_tiles = Divisor(static_cast<int>(work.x.tiles));
    work.splits = Divisor(plan.splits);
    work.jobs = static_cast<int>(ceil_div(w.rows, config.rows()) * work.x.tiles * plan.splits);
    work.parts = static_cast<float*>(scratch) + plan.packed_bytes / sizeof(float);
    KILN_TRY(
        multiply(work, ceil_div(work.jobs, ceil_div(work.jobs, queue.device.multiprocessors))));
    if (plan.splits == 1) continue;
    KILN_TRY(start(add_parts_kernel<Product>,
                   {ceil_div(work.tokens * w.rows, adding_threads), adding_threads, 0, true},
                   queue.stream, epilogue, work, w.rows));
  }
  return cudaSuccess;
}

}  // namespace kiln::cuda::nvfp4_gemm
