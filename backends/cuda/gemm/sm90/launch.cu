// From a problem and its tiling to the kernel's arguments. The sizes here were measured on an H100.

#include "gemm/sm90/configs.hpp"
#include "gemm/sm90/short/configs.hpp"
#include "runtime/kernel.cuh"

namespace kiln::cuda::sm90 {
namespace {

// Of a block. More only makes the first stage wait, or slows DRAM down.
constexpr int streamed_bytes_in_flight = 80 * 1024;

Pipeline pipeline_for(const GemmArguments& g, const Tiling& tiling) {
  const GemmConfig& config = gemm_configs[tiling.config];
  const int room = most_shared_bytes - barrier_bytes;
  const int buffer_bytes = config.groups * box_bytes;
  Pipeline p = deepest_pipeline(g.sources[0], tiling, buffer_bytes);
  if (const int side = g.schedule.streamed_side(); g.sources[side].read_once) {
    // The part of a stage that this block fetches from DRAM.
    const int streamed_bytes = (side == 0 ? config.rows() : config.columns) * line_bytes /
                               (g.sources[side].to_partner == 0 ? 1 : 2);
    constexpr int shallow = 4;
    p.stages = std::min(p.stages, std::max(shallow, streamed_bytes_in_flight / streamed_bytes));
    p.eager = p.stages == shallow;
  } else if (tiling.shared != Tiling::both) {  // A quad's stages take longest to come round.
    p.stages = std::min(p.stages, cached_stages(p.stage_bytes));
  }
  const auto boxes = static_cast<int>(config.fragments * ceil_div(config.columns, fragment_rows));
  p.buffers = std::min(boxes, (room - p.stages * p.stage_bytes) / buffer_bytes);
  return p;
}

}  // namespace

cudaError_t multiply_tiles(Any<ops::Gemm> problem, const Tiling& tiling, const Queue& queue) {
  if (tiling.kind == Tiling::direct) return multiply_direct(problem, tiling, queue);
  if (tiling.kind == Tiling::short_product) return multiply_short(problem, tiling, queue);
  return visit_oriented(problem, tiling, [&](const auto& p) {
    const Entry kernel = gemm_kernel_for<std::decay_t<decltype(*p.a.data)>>(tiling.config);
    KILN_TRY(allow_shared(kernel, most_shared_bytes));
    const GemmConfig& config = gemm_configs[tiling.config];
    GemmArguments g{};
    KILN_TRY(describe(g, p, tiling, queue.device.capability));
    KILN_TRY(describe_stores(g.out, g.out_map, p.c, config.columns, queue.device.capability));
    g.pipeline = pipeline_for(g, tiling);
    const Grid grid{g.schedule.blocks(tiling.clusters_at_once(queue.device.multiprocessors)),
                    config.threads(),
                    static_cast<std::size_t>(g.pipeline.buffer_offset(config.groups)), true,
                    g.schedule.cluster()};
    return start(kernel, grid, queue.stream, g);
  });
}

}  // namespace kiln::cuda::sm90
