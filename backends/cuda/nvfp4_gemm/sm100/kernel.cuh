#pragma once

// NVFP4 weights on tcgen05. Persistent blocks walk tiles of 128 rows of weights by some tokens. One
// warp loads the weights as checkpoints store them, and one the packed tokens, each into a ring of
// its own. One multiplies, and four store the tile before. A `Product` has:
//
//   preparing_warps, prepare(block, warp)
//                           the warps that make a step of weights fit to multiply
//   weight_readers          the arrivals that release a stage of weights
//   step_stages, stage_bytes(tokens)
//                           how the ring of tokens holds a step
//   pack(x, w, to, stream)  packs the tokens so
//   Product(block)          for the multiplying warp, with `multiply_step(sums, accumulate)` and
//                           `close()`

#include "blocks/tensor_memory.cuh"
#include "gemm/mainloop/producer.cuh"
#include "nvfp4_gemm/tiles/jobs.cuh"

namespace kiln::cuda::sm100::nvfp4 {

using namespace nvfp4_gemm;

inline constexpr int tile_rows = tcgen05::product_rows;
inline constexpr int storing_warps = tile_rows / warp_size;
inline constexpr int quarters = step_blocks / detail::scale_tile_blocks;  // Of a step.
inline constexpr int most_stages = 8;

// A stage of weights has a swizzled line for each row, and then a tile of scales for each quarter.
inline constexpr int value_bytes = tile_rows * line_bytes;
inline constexpr int weight_bytes = value_bytes + quarters * detail::scale_tile_bytes;

inline __device__ std::uint32_t value_at(std::uint32_t stage, int row, int byte) {
  return stage + row * line_bytes + (byte ^ row % 8 * 16);
}
inline __device__ std::uint32_t scales_at(std::uint32_t stage, int row, int quarter) {
  return stage + value_bytes + quarter * detail::scale_tile_bytes +
         static_cast<int>(detail::tiled_row_offset(row, step_blocks));
}
template <class T>
__device__ T* in_shared(std::uint32_t address) {
  return static_cast<T*>(__cvta_shared_to_generic(address));
}

// The columns of tensor memory after each accumulator are for what a product reads from there.
inline constexpr int tensor_columns = 512;
inline constexpr int spare_columns = 64;
inline constexpr int widest_tile = tensor_columns / 2 - spare_columns;
static_assert(tcgen05_tiles[std::size(tcgen05_tiles) - 1].tokens == widest_tile);

struct Barriers {
  gemm::StageBarriers weights[most_stages];
  gemm::StageBarriers prepared[most_stages];  // Each product has its own use for these.
  Accumulators<tensor_columns> accumulators;
};

struct Arguments {
  CUtensorMap values;
  Weights w;
  Epilogue epilogue;
  Work work;
  gemm::Pipeline weights, tokens;
};

// What a block's warps work with.
struct Block {
  const Arguments& g;
  std::uint32_t shared;

  __device__ Barriers& barriers() const { return *in_shared<Barriers>(shared); }
  __device__ std::uint32_t second_ring() const { return shared + g.weights.buffer_offset(0); }
  __device__ gemm::Ring weight_ring() const { return {shared, g.weights, 0}; }
  __device__ gemm::Ring token_ring() const { return {second_ring(), g.tokens, 0}; }
  __device__ int tokens() const { return static_cast<int>(g.work.x.tile_tokens); }

  // Those after accumulator 0 or 1.
  __device__ std::uint32_t spare(int which) const {
    return barriers().accumulators.address + which * tensor_columns / 2 + widest_tile;
  }

  // Core matrices `2 * product` and the next of a stage of tokens.
  __device__ std::uint64_t describe_tokens(std::uint32_t stage, int product) const {
    return tcgen05::describe_core_matrices(stage + product * tokens() * 32, tokens() * 16, 128);
  }

  template <class Run>
  __device__ __forceinline__ void for_each_job(const Run& run) const {
#pragma unroll 1
    for (Job job(g.work, blockIdx.x); job.number < g.work.jobs; job = job.next(g.work)) run(job);
  }

  template <class Run>
  __device__ __forceinline__ void for_each_step(const Run& run) const {
    for_each_job([&](const Job& job) {
#pragma unroll 1
      for (int step = job.step; step < job.end_step; ++step) run(job, step);
    });
  }
};

// The weights are ready: this kernel starts only once the one that packs has waited for them. A
// word of scales goes where a tile has it, whichever layout it comes from.
inline __device__ void load_weights(const Block& block) {
  constexpr int rows_at_once = warp_size / quarters;
  const Weights& w = block.g.w;
  const int lane = threadIdx.x % warp_size;
  gemm::Ring ring = block.weight_ring();
  block.for_each_step([&](const Job& job, int step) {
    const int first_block = min(step * step_blocks, w.blocks - step_blocks);
    const int first_row = job.row_tile * tile_rows;
    ring.wait_until_empty();
    __syncwarp();
    ptx::Barrier& full = ring.barriers().full;
    if (ptx::elect()) {
      const ptx::Box box{&block.g.values, first_block * nvfp4_block_bytes / 2, first_row};
      full.load_box<false, false>(ring.address(), box, 0);
      full.arrive_expecting(value_bytes);
    }
    const unsigned offset = w.scale_offset(first_block + lane % quarters * 4);
#pragma unroll 4
    for (int row = lane / quarters; row < tile_rows; row += rows_at_once) {
      ptx::copy_async_word(scales_at(ring.address(), row, lane % quarters),
                           w.scales_of(min(first_row + row, w.rows - 1)) + offset);
    }
    full.arrive_after_copies();
    ring.advance();
  });
  ptx::let_next_kernel_start();
}

// For one thread.
template <class Product>
__device__ void load_tokens(const Block& block) {
  const PackedTokens& x = block.g.work.x;
  const int bytes = block.g.tokens.stage_bytes;
  gemm::Ring ring = block.token_ring();
  ptx::wait_for_kernel_before();
  block.for_each_step([&](const Job& job, int step) {
    const char* from = reinterpret_cast<const char*>(x.data) +
                       (job.token_tile * x.steps + step) * Product::step_stages * bytes;
#pragma unroll 1
    for (int stage = 0; stage < Product::step_stages; ++stage, from += bytes, ring.advance()) {
      ring.wait_until_empty();
      ring.barriers().full.load_bytes(in_shared<void>(ring.address()), from, bytes);
      ring.barriers().full.arrive_expecting(bytes);
    }
  });
}

template <class Product>
__device__ void multiply(const Block& block) {
  Filler filler(block.barriers().accumulators);
  Product product(block);
  block.for_each_job([&](const Job& job) {
    const std::uint32_t sums = filler.take();
#pragma unroll 1
    for (int step = job.step; step < job.end_step; ++step)
      product.multiply_step(sums, step > job.step);
    filler.pass_on();
  });
  product.close();  // A block must outlive the arrivals that its commits send it.
  filler.wait_for_both();
  block.barriers().accumulators.deallocate();
}

// A thread has a row of weights, so a warp's entries for one token are neighbours.
inline __device__ void store(const Block& block) {
  constexpr int each = 16;
  const Arguments& g = block.g;
  Drainer drainer(block.barriers().accumulators);
  block.for_each_job([&](const Job& job) {
    const unsigned row = job.row_tile * tile_rows + threadIdx.x;
    const double factor = g.epilogue.factor_of(min(row, g.w.rows - 1));
    const int first = job.token_tile * block.tokens();
    const std::uint32_t lanes = drainer.take();
#pragma unroll 1
    for (int token = first; token < min(first + block.tokens(), g.work.tokens); token += each) {
      float sum[each];
      tcgen05::load_lanes(sum, lanes + (token - first));
      // An index that is known only at run time would put the sums in local memory.
      const auto own = [&](int i) {
        float value = sum[0];
#pragma unroll
        for (int j = 1; j < each; ++j) value = j == i ? sum[j] : value;
        return value;
      };
      const int count = row < g.w.rows ? g.work.tokens - token : 0;
      store_job<each>(g.epilogue, g.work, job, token, 1, count, row, g.w.rows, factor, own);
      __syncwarp();
    }
    drainer.give_back();
  });
}

// For a warp, with a lane to each stage.
template <class Product>
__device__ void make_barriers(const Block& block) {
  const int stage = threadIdx.x % warp_size;
  if (stage >= most_stages) return;
  const auto make = [](gemm::StageBarriers& barriers, int fillers, int readers) {
    barriers.full.init(fillers);
    barriers.empty.init(readers);
  };
  make(block.barriers().weights[stage], warp_size + 1, Product::weight_readers);
  make(block.barriers().prepared[stage], Product::preparing_warps / Product::step_stages, 1);
  make(in_shared<gemm::StageBarriers>(block.second_ring())[stage], 1, 1);
  ptx::publish_barriers();
}

template <class Product>
inline constexpr int threads = (storing_warps + Product::preparing_warps + 3) * warp_size;

template <class Product>
__global__ __launch_bounds__(threads<Product>,
                             1) void weights_kernel(const __grid_constant__ Arguments g) {
  constexpr int multiplying_warp = storing_warps + Product::preparing_warps;
  extern __shared__ __align__(1024) std::uint8_t shared[];
  // The shuffles tell the compiler that these are the same in all lanes.
  const Block block{g, __shfl_sync(all_lanes, ptx::shared_address(shared), 0)};
  const int warp = __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
  if (warp == 0) make_barriers<Product>(block);
  if (warp == multiplying_warp) {
    block.barriers().accumulators.make_barriers(storing_warps * warp_size);
    block.barriers().accumulators.allocate();
  }
  __syncthreads();

  if (warp < storing_warps) {
    store(block);
  } else if (warp < multiplying_warp) {
    Product::prepare(block, warp - storing_warps);
  } else if (warp == multiplying_warp) {
    multiply<Product>(block);
  } else if (warp == multiplying_warp + 1) {
    load_weights(block);
  } else if (ptx::elect()) {
    load_tokens<Product>(block);
  }
}

template <class Product, class In>
cudaError_t start_passes(const Activations<In>& x, const Weights& w, const Epilogue& epilogue,
                         Index tokens, const Tiles& plan, void* scratch, const Queue& queue) {
  KILN_TRY(allow_shared(weights_kernel<Product>, most_shared_bytes));
  Arguments g{{}, w, epilogue, {}, {}, {}};
  KILN_TRY(make_tensor_map(g.values,
                           {w.values, w.rows, w.blocks * nvfp4_block_bytes / 2, w.value_pitch},
                           tile_rows, CU_TENSOR_MAP_L2_PROMOTION_L2_256B, queue.device.capability));
  // Both rings hold about as many steps, and that of the weights at least three.
  constexpr int room = most_shared_bytes - 2 * gemm::barrier_bytes;
  g.weights.stage_bytes = weight_bytes;
  g.tokens.stage_bytes = Product::stage_bytes(tile_config(plan.tensors, plan.config).tokens);
  g.weights.stages = std::clamp(room / (weight_bytes + Product::step_stages * g.tokens.stage_bytes),
                                3, most_stages);
  g.tokens.stages =
      std::min(most_stages, (room - g.weights.stages * weight_bytes) / g.tokens.stage_bytes);
  const std::size_t shared_bytes = g.weights.buffer_offset(0) + g.tokens.buffer_offset(0);
  return for_each_pass<Product>(
      w, epilogue, tokens, plan, scratch, queue, [&](const Work& work, Index blocks) {
        g.work = work;
        KILN_TRY(Product::pack(x, w, work.x, queue.stream));
        return start(weights_kernel<Product>, {blocks, threads<Product>, shared_bytes, true},
                     queue.stream, g);
      });
}

}  // namespace kiln::cuda::sm100::nvfp4
