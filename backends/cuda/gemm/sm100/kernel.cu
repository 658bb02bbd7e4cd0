// Persistent blocks walk the tiles of the product. Two threads feed a ring of shared-memory stages
// by TMA, one warp multiplies them into tensor memory by tcgen05, and four warps store the tile
// before from the other accumulator. The tile's width and the operands' type are only bits of a
// descriptor, so one kernel serves them all.

#include "blocks/tensor_memory.cuh"
#include "gemm/mainloop/producer.cuh"
#include "gemm/sm100/epilogue.cuh"

namespace kiln::cuda::sm100 {
namespace {

using namespace gemm;

constexpr int storing_warps = tile_rows / warp_size;
constexpr int multiplying_warp = storing_warps;
constexpr int first_loading_warp = multiplying_warp + 1;
constexpr int threads = (first_loading_warp + 2) * warp_size;
constexpr int tensor_columns = 2 * widest_tile;

struct Barriers {
  StageBarriers stages[most_stages];
  Accumulators<tensor_columns> accumulators;
};
static_assert(sizeof(Barriers) <= barrier_bytes && tile_rows == tcgen05::product_rows);

struct Config {
  int columns;
  tcgen05::Operands operands;
};

// The last tile of a row is no wider than it must be.
__device__ std::uint32_t product_for(const GemmArguments& g, const Config& config,
                                     const GemmTask& task) {
  const int unit = g.sources[1].mn_major ? box_rows : narrowest_tile;
  const int remaining = g.columns() - task.column * config.columns;
  return tcgen05::describe_product(config.operands,
                                   min(config.columns, (remaining + unit - 1) & -unit),
                                   g.sources[0].mn_major, g.sources[1].mn_major);
}

__device__ void multiply_step(const GemmArguments& g, std::uint32_t stage, std::uint32_t sums,
                              std::uint32_t product, bool accumulate) {
#pragma unroll
  for (int k = 0; k < gemm_step; k += tcgen05::product_depth) {
    tcgen05::mma(sums, tcgen05::describe_swizzled(stage, g.sources[0].mn_major, k),
                 tcgen05::describe_swizzled(stage + g.pipeline.a_bytes, g.sources[1].mn_major, k),
                 product, accumulate || k > 0);
  }
}

__device__ void multiply(const GemmArguments& g, const Config& config, std::uint32_t shared,
                         Accumulators<tensor_columns>& accumulators) {
  Ring ring(shared, g.pipeline, 0);
  Filler filler(accumulators);
  for (int job = blockIdx.x; job < g.schedule.jobs(); job += gridDim.x) {
    const GemmTask task = g.schedule.task(job, 0);
    const std::uint32_t product = product_for(g, config, task);
    const std::uint32_t sums = filler.take();
#pragma unroll 1
    for (int step = 0; step < task.steps; ++step, ring.advance()) {
      wait_as_warp(ring.barriers().full, ring.parity());
      issue_from_one_lane([&] {
        multiply_step(g, ring.address(), sums, product, step > 0);
        tcgen05::commit(ring.barriers().empty);
      });
    }
    filler.pass_on();
  }
  // A block must outlive the arrivals that its commits send it.
  ring.wait_for_a_lap(g.pipeline);
  filler.close();
}

template <class Out>
__device__ void store(const GemmArguments& g, const Config& config,
                      Accumulators<tensor_columns>& accumulators) {
  Drainer drainer(accumulators);
  for (int job = blockIdx.x; job < g.schedule.jobs(); job += gridDim.x) {
    const GemmTask task = g.schedule.task(job, 0);
    const int first_row = task.row * tile_rows + drainer.first_lane();
    const int row = first_row + threadIdx.x % warp_size;
    const int column = task.column * config.columns;
    const int columns = min(config.columns, g.columns() - column);
    const RowWriter<Out> writer(g.out, task.split, row, column, row < g.rows() ? columns : 0);
    const std::uint32_t sums = drainer.take();
#pragma unroll 1
    for (int offset = 0; offset < columns && first_row < g.rows(); offset += writer.unit) {
      float sum[RowWriter<Out>::unit];
      tcgen05::load_lanes(sum, sums + offset);
      writer.write(sum, offset);
      __syncwarp();
    }
    drainer.give_back();
  }
}

// A stage is full when both loading threads' bytes have landed, and empty after one commit.
__device__ void prepare_ring(const GemmArguments& g, Barriers& barriers) {
#pragma unroll 1
  for (int stage = 0; stage < g.pipeline.stages; ++stage) {
    barriers.stages[stage].full.init(2);
    barriers.stages[stage].empty.init(1);
  }
  ptx::publish_barriers();
  prefetch_maps(g);
}

template <class Out>
__global__ __launch_bounds__(threads, 1) void gemm_kernel(const __grid_constant__ GemmArguments g,
                                                          Config config) {
  extern __shared__ __align__(1024) std::uint8_t shared[];
  auto& barriers = *reinterpret_cast<Barriers*>(shared);
  // The shuffles tell the compiler that these are the same in all lanes.
  const std::uint32_t address = __shfl_sync(all_lanes, ptx::shared_address(shared), 0);
  const int warp = __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
  if (warp == multiplying_warp) barriers.accumulators.open(storing_warps * warp_size);
  if (warp == first_loading_warp && ptx::elect()) prepare_ring(g, barriers);
  __syncthreads();

  if (warp < storing_warps) {
    prefetch_small_operands(g, storing_warps * warp_size);
    ptx::grid_dependency_sync();
    store<Out>(g, config, barriers.accumulators);
  } else if (warp == multiplying_warp) {
    multiply(g, config, address, barriers.accumulators);
  } else {
    const int side = warp - first_loading_warp;
    produce<false>(g, side, side == 0 ? tile_rows : config.columns, address, [] {});
  }
}

}  // namespace

cudaError_t multiply_tiles(Any<ops::Gemm> problem, const Tiling& tiling, const Queue& queue) {
  return visit_oriented(problem, tiling, [&](const auto& p) {
    const auto kernel = gemm_kernel<std::decay_t<decltype(*p.c.data)>>;
    KILN_TRY(allow_shared(kernel, most_shared_bytes));
    GemmArguments g{};
    KILN_TRY(describe(g, p, tiling, queue.device.capability));
    g.pipeline = deepest_pipeline(g.sources[0], tiling);
    const bool is_half = std::is_same_v<decltype(p.a.data), const half*>;
    const Config config{tiling.columns(),
                        is_half ? tcgen05::Operands::half : tcgen05::Operands::bfloat16};
    const Grid grid{g.schedule.blocks(queue.device.multiprocessors), threads,
                    static_cast<std::size_t>(g.pipeline.buffer_offset(0)), true};
    return start(kernel, grid, queue.stream, g, config);
  });
}

}  // namespace kiln::cuda::sm100
