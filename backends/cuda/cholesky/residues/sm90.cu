// The products of residues on wgmma. Each of two warpgroups has 64 rows of a task.

#include "cholesky/residues/mainloop.cuh"
#include "ptx/wgmma.cuh"

namespace kiln::cuda::sm90 {
namespace {

using namespace residues;

constexpr int threads = consumer_threads + 4 * warp_size;

__device__ __forceinline__ void consume(Stages& ring, const Scratch& scratch,
                                        const residues::Panel& panel) {
  const int own_rows = warp_index() / 4 * (tile_bytes / 2);
  PipelineState<stages> state;
  const auto release = [&](int stage, bool wanted) {
    if (wanted && lane_index() == 0) ring.empty[stage].arrive();
  };
  int sums[block_size / 2] = {};
  for_each_task(scratch, panel, [&](const residues::Task& task) {
    int previous = 0;
    ptx::wgmma_settle(sums);
#pragma unroll 1
    for (int k = 0; k < panel.first; ++k, state.advance()) {
      const std::uint32_t stage = ptx::shared_address(ring.data[state.stage]);
      const std::uint64_t rows = ptx::wgmma_descriptor(stage + own_rows);
      const std::uint64_t columns = ptx::wgmma_descriptor(stage + tile_bytes);
      ring.full[state.stage].wait(state.parity);
      ptx::wgmma_fence();
#pragma unroll
      for (int at = 0; at < tile_size; at += step_bytes)
        ptx::wgmma_bytes(sums, ptx::wgmma_advance(rows, at), ptx::wgmma_advance(columns, at),
                         k > 0 || at > 0);
      ptx::wgmma_commit();
      ptx::wgmma_wait<1>();
      release(previous, k > 0);
      previous = state.stage;
    }
    ptx::wgmma_wait<0>();
    release(previous, true);
    ptx::wgmma_settle(sums);
    store_products(sums, scratch, task, 0, threadIdx.x);
  });
}

__global__ __launch_bounds__(threads, 1) void multiply_kernel(Scratch scratch,
                                                              residues::Panel panel) {
  extern __shared__ __align__(1024) std::uint8_t shared[];
  auto& ring = *reinterpret_cast<Stages*>(shared);
  if (threadIdx.x == 0) {
    ring.init(tile_warps);
    ptx::publish_barriers();
  }
  __syncthreads();
  if (warp_index() < tile_warps) {
    ptx::grow_registers<232>();
    consume(ring, scratch, panel);
  } else {
    ptx::shrink_registers<40>();
    if (threadIdx.x == consumer_threads) produce(ring, scratch, panel);
  }
}

}  // namespace

cudaError_t multiply_residues(const residues::Scratch& scratch, const residues::Panel& panel,
                              const Queue& queue) {
  KILN_TRY(allow_shared(multiply_kernel, sizeof(Stages)));
  return start(multiply_kernel, {queue.device.multiprocessors, threads, sizeof(Stages)},
               queue.stream, scratch, panel);
}

}  // namespace kiln::cuda::sm90
