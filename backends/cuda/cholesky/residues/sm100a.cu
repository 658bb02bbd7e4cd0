// The products of residues on tcgen05. One warp multiplies a task into tensor memory, while four
// store the task before from the other accumulator.

#include "blocks/tensor_memory.cuh"
#include "cholesky/residues/mainloop.cuh"

namespace kiln::cuda::sm100 {
namespace {

using namespace residues;

constexpr int storing_warps = tile_size / warp_size;
constexpr int multiplying_warp = storing_warps;
constexpr int threads = (multiplying_warp + 2) * warp_size;

struct Shared {
  Stages ring;
  Accumulators<2 * block_size> accumulators;
};

__device__ void multiply(Shared& shared, const Scratch& scratch, const residues::Panel& panel) {
  constexpr std::uint32_t product = tcgen05::describe_byte_product(block_size);
  PipelineState<stages> state;
  Filler filler(shared.accumulators);
  for_each_task(scratch, panel, [&](const residues::Task& /*task*/) {
    const std::uint32_t sums = filler.take();
#pragma unroll 1
    for (int k = 0; k < panel.first; ++k, state.advance()) {
      const std::uint32_t stage = ptx::shared_address(shared.ring.data[state.stage]);
      wait_as_warp(shared.ring.full[state.stage], state.parity);
      issue_from_one_lane([&] {
#pragma unroll
        for (int at = 0; at < tile_size; at += step_bytes) {
          tcgen05::mma_bytes(sums, tcgen05::describe_swizzled(stage + at, false, 0),
                             tcgen05::describe_swizzled(stage + tile_bytes + at, false, 0), product,
                             k > 0 || at > 0);
        }
        tcgen05::commit(shared.ring.empty[state.stage]);
      });
    }
    filler.pass_on();
  });
  // A block must outlive the arrivals that its commits send it.
  for (int stage = 0; stage < stages; ++stage, state.advance())
    shared.ring.empty[state.stage].wait(state.parity ^ 1);
  filler.wait_for_both();
  shared.accumulators.deallocate();
}

// A warp stands in for two of Hopper's, which have 16 rows each.
__device__ void store(Shared& shared, const Scratch& scratch, const residues::Panel& panel) {
  constexpr int loaded_columns = 64;
  Drainer drainer(shared.accumulators);
  for_each_task(scratch, panel, [&](const residues::Task& task) {
    const std::uint32_t address = drainer.take();
#pragma unroll 1
    for (int part = 0; part < 2 * block_size / loaded_columns; ++part) {
      const int row = part % 2 * warp_rows;
      const int column = part / 2 * loaded_columns;
      float cells[loaded_columns / 2];
      tcgen05::load_fragments(cells, address + (row << 16) + column);
      int sums[loaded_columns / 2];
#pragma unroll
      for (int i = 0; i < loaded_columns / 2; ++i) sums[i] = __float_as_int(cells[i]);
      store_products(sums, scratch, task, column / piece_columns,
                     (drainer.first_lane() + row) / warp_rows * warp_size + lane_index());
      __syncwarp();
    }
    drainer.give_back();
  });
}

__global__ __launch_bounds__(threads, 1) void multiply_kernel(Scratch scratch,
                                                              residues::Panel panel) {
  extern __shared__ __align__(1024) std::uint8_t memory[];
  auto& shared = *reinterpret_cast<Shared*>(memory);
  const int warp = warp_index();
  if (threadIdx.x == 0) {
    shared.ring.init(1);
    ptx::publish_barriers();
  }
  if (warp == multiplying_warp) {
    shared.accumulators.make_barriers(storing_warps * warp_size);
    shared.accumulators.allocate();
  }
  __syncthreads();
  if (warp < storing_warps) {
    store(shared, scratch, panel);
  } else if (warp == multiplying_warp) {
    multiply(shared, scratch, panel);
  } else if (ptx::elect()) {
    produce(shared.ring, scratch, panel);
  }
}

}  // namespace

cudaError_t multiply_residues(const residues::Scratch& scratch, const residues::Panel& panel,
                              const Queue& queue) {
  KILN_TRY(allow_shared(multiply_kernel, sizeof(Shared)));
  return start(multiply_kernel, {queue.device.multiprocessors, threads, sizeof(Shared)},
               queue.stream, scratch, panel);
}

}  // namespace kiln::cuda::sm100
