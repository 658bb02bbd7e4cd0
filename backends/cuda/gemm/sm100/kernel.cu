// Persistent blocks walk the tiles of the product. Two threads feed a ring of shared-memory stages
// by TMA, one warp multiplies them into tensor memory by tcgen05, and four warps store the tile
// before from the other accumulator. The tile's width and the operands' type are only bits of a
// descriptor, so one kernel serves them all.
//
// The blocks of a cluster take neighbouring tiles, and multicast what they share. With a `Group` of
// 2, the even block of each pair multiplies both tiles at once, and each block holds half of B.

#include "gemm/mainloop/producer.cuh"
#include "gemm/sm100/epilogue.cuh"
#include "gemm/sm100/tma_epilogue.cuh"

namespace kiln::cuda::sm100 {
namespace {

using namespace gemm;

constexpr int storing_warps = tile_rows / warp_size;
constexpr int multiplying_warp = storing_warps;
constexpr int first_loading_warp = multiplying_warp + 1;
constexpr int threads = (first_loading_warp + 2) * warp_size;
constexpr int tensor_columns = 2 * widest_tile;

template <int Group>
struct Barriers {
  StageBarriers stages[most_stages];
  Accumulators<tensor_columns, Group> accumulators;
};
static_assert(sizeof(Barriers<2>) <= barrier_bytes && tile_rows == tcgen05::product_rows);

struct Config {
  int columns;
  tcgen05::Operands operands;
};

template <class Run>
__device__ __forceinline__ void for_each_task(const GemmArguments& g, const Run& run) {
  const Place place(g.schedule);
  for (int job = place.first_job; job < g.schedule.jobs(); job += place.clusters)
    run(g.schedule.task(job, place.rank));
}

// A single block's last tile of a row is no wider than it must be.
template <int Group>
__device__ std::uint32_t product_for(const GemmArguments& g, const Config& config,
                                     const GemmTask& task) {
  const int unit = g.sources[1].mn_major ? box_rows : narrowest_tile;
  const int remaining = max(1, g.columns() - task.column * config.columns);
  return tcgen05::describe_product<Group>(
      config.operands,
      Group == 1 ? min(config.columns, (remaining + unit - 1) & -unit) : config.columns,
      g.sources[0].mn_major, g.sources[1].mn_major);
}

template <int Group>
__device__ void multiply_step(const GemmArguments& g, std::uint32_t stage, std::uint32_t sums,
                              std::uint32_t product, bool accumulate) {
#pragma unroll
  for (int k = 0; k < gemm_step; k += tcgen05::product_depth) {
    tcgen05::mma<Group>(
        sums, tcgen05::describe_swizzled(stage, g.sources[0].mn_major, k),
        tcgen05::describe_swizzled(stage + g.pipeline.a_bytes, g.sources[1].mn_major, k), product,
        accumulate || k > 0);
  }
}

// Another block may load into this one's stage, so the whole cluster hears of it.
template <int Group>
__device__ void release(const GemmArguments& g, ptx::Barrier& empty) {
  const int whole_cluster = (1 << g.schedule.cluster()) - 1;
  if constexpr (Group == 1) {
    if (g.schedule.cluster() == 1) return tcgen05::commit(empty);
  }
  tcgen05::commit_to<Group>(empty, whole_cluster);
}

template <int Group>
__device__ void multiply(const GemmArguments& g, const Config& config, Ring& ring,
                         Accumulators<tensor_columns, Group>& accumulators) {
  Filler filler(accumulators);
  for_each_task(g, [&](const GemmTask& task) {
    const std::uint32_t product = product_for<Group>(g, config, task);
    const std::uint32_t sums = filler.take();
#pragma unroll 1
    for (int step = 0; step < task.steps; ++step, ring.advance()) {
      wait_as_warp(ring.barriers().full, ring.parity());
      issue_from_one_lane([&] {
        multiply_step<Group>(g, ring.address(), sums, product, step > 0);
        release<Group>(g, ring.barriers().empty);
      });
    }
    filler.pass_on();
  });
  filler.wait_for_both();
}

// In a pair's odd block, the same warp tells the even one of each stage that has landed.
__device__ void relay(const GemmArguments& g, Ring& ring) {
  for_each_task(g, [&](const GemmTask& task) {
#pragma unroll 1
    for (int step = 0; step < task.steps; ++step, ring.advance()) {
      ring.wait_until_full();
      __syncwarp();
      ring.barriers().full.arrive_in(pair_leader(), threadIdx.x % warp_size == 0);
    }
  });
}

template <class Out, int Group>
__device__ void store(const GemmArguments& g, const Config& config, std::uint32_t shared, int warp,
                      Accumulators<tensor_columns, Group>& accumulators) {
  Drainer drainer(accumulators);
  [[maybe_unused]] BoxWriter<Out> boxes(g, shared, warp);
  for_each_task(g, [&](const GemmTask& task) {
    const int row = task.row * tile_rows;
    const int column = task.column * config.columns;
    const std::uint32_t lanes = drainer.take();
    if (sizeof(Out) == 4 || !boxes.takes(row + tile_rows, column + config.columns)) {
      write_rows<Out>(g, lanes, task.split, row + drainer.first_lane(), column, config.columns);
    } else if constexpr (sizeof(Out) == 2) {
      boxes.write(lanes, row, column, config.columns);
    }
    drainer.give_back();
  });
  ptx::wait_for_stores();
}

// A stage is full when both loading threads' bytes have landed, in both blocks of a pair. It is
// empty after a commit from each block that multiplies.
template <int Group>
__device__ void prepare_ring(const GemmArguments& g, StageBarriers* stages) {
#pragma unroll 1
  for (int stage = 0; stage < g.pipeline.stages; ++stage) {
    stages[stage].full.init(Group == 2 && leads_pair() ? 3 : 2);
    stages[stage].empty.init(g.schedule.cluster() / Group);
  }
  ptx::publish_barriers();
  ptx::publish_barriers_to_cluster();
  prefetch_maps(g);
  if (g.pipeline.buffers > 0) ptx::prefetch_map(g.out_map);
}

template <class Out, int Group>
__global__ __launch_bounds__(threads, 1) void gemm_kernel(const __grid_constant__ GemmArguments g,
                                                          Config config) {
  extern __shared__ __align__(1024) std::uint8_t shared[];
  auto& [stages, accumulators] = *reinterpret_cast<Barriers<Group>*>(shared);
  // The shuffles tell the compiler that these are the same in all lanes.
  const std::uint32_t address = __shfl_sync(all_lanes, ptx::shared_address(shared), 0);
  const int warp = __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
  if (warp == multiplying_warp) accumulators.make_barriers(storing_warps * warp_size);
  if (warp == first_loading_warp && ptx::elect()) prepare_ring<Group>(g, stages);
  if (g.schedule.cluster() > 1) meet_in_cluster();
  if (warp == multiplying_warp) accumulators.allocate();
  __syncthreads();

  if (warp < storing_warps) {
    prefetch_small_operands(g, storing_warps * warp_size);
    ptx::grid_dependency_sync();
    store<Out>(g, config, address, warp, accumulators);
  } else if (warp == multiplying_warp) {
    Ring ring(address, g.pipeline, 0);
    const bool multiplies = Group == 1 || leads_pair();
    multiplies ? multiply(g, config, ring, accumulators) : relay(g, ring);
    // A block must outlive the arrivals that commits send it.
    ring.wait_for_a_lap(g.pipeline);
    __syncwarp();
    tcgen05::fence_after_sync();
  } else {
    const int side = warp - first_loading_warp;
    produce<true, Group == 2>(g, side, side == 0 ? tile_rows : config.columns / Group, address,
                              [] {});
  }
  if constexpr (Group == 2) meet_in_cluster();
  if (warp == multiplying_warp) accumulators.deallocate();
}

}  // namespace

cudaError_t multiply_tiles(Any<ops::Gemm> problem, const Tiling& tiling, const Queue& queue) {
  return visit_oriented(problem, tiling, [&](const auto& p) {
    using Out = std::decay_t<decltype(*p.c.data)>;
    const auto kernel = tiling.kind == Tiling::cta_pair ? gemm_kernel<Out, 2> : gemm_kernel<Out, 1>;
    KILN_TRY(allow_shared(kernel, most_shared_bytes));
    GemmArguments g{};
    KILN_TRY(describe(g, p, tiling, queue.device.capability));
    if (p.beta == 0)
      KILN_TRY(describe_stores(g.out, g.out_map, p.c, tiling.columns(), queue.device.capability));
    g.pipeline = pipeline_for(g.sources[0], tiling, g.out.tma_extent[0] > 0);
    const bool is_half = std::is_same_v<decltype(p.a.data), const half*>;
    const Config config{tiling.columns(),
                        is_half ? tcgen05::Operands::half : tcgen05::Operands::bfloat16};
    const Grid grid{g.schedule.blocks(tiling.clusters_at_once(queue.device.multiprocessors)),
                    threads,
                    static_cast<std::size_t>(g.pipeline.buffer_offset(tile_rows / box_rows)), true,
                    g.schedule.cluster()};
    return start(kernel, grid, queue.stream, g, config);
  });
}

}  // namespace kiln::cuda::sm100
