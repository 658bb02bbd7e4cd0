// A warp-specialised mainloop. Persistent blocks, alone or in clusters, walk the tiles of the
// product. Two producer threads feed a ring of shared-memory stages by TMA, and each consumer
// warpgroup multiplies its rows of the tile by wgmma. A finished tile waits in registers and leaves
// during the next one's first steps.

#include "gemm/mainloop/producer.cuh"
#include "gemm/sm90/epilogue.cuh"
#include "ptx/wgmma.cuh"

namespace kiln::cuda::sm90 {
namespace {

template <int Number, class Element>
struct Config {
  using In = Element;
  static constexpr int groups = gemm_configs[Number].groups;
  static constexpr int fragments = gemm_configs[Number].fragments;
  static constexpr int rows = gemm_configs[Number].rows();
  static constexpr int columns = gemm_configs[Number].columns;
  static constexpr bool defers_stores = gemm_configs[Number].defers_stores();
  static constexpr bool takes_mn_major_b = columns % box_rows == 0;
  static constexpr int threads = gemm_configs[Number].threads();
};

// A consumer warp hands a stage back to its own block and to those that will load into it. Lane 0
// tells the first, and lanes 1 and 2 the partners for the two operands.
class Releaser {
 public:
  __device__ Releaser(const GemmArguments& g, int rank) {
    const int lane = threadIdx.x % warp_size;
    const int to_partner = lane == 1   ? g.sources[0].to_partner
                           : lane == 2 ? g.sources[1].to_partner
                                       : 0;
    block_ = rank ^ to_partner;
    loaders_ = lane == 0 ? 0b11 : to_partner == 0 ? 0 : block_ > rank ? 0b10 : 0b01;
  }

  __device__ void release(const Ring& ring, bool wanted = true) const {
    ring.barriers().empty.arrive_in(block_, wanted && (loaders_ >> ring.stage_parity() & 1) != 0);
  }

  // How many blocks hand such a stage back to this one.
  static __device__ int senders(const GemmArguments& g, int rank, int loader) {
    int count = 1;
    for (const Source& source : g.sources)
      count += source.to_partner != 0 && ((rank & source.to_partner) != 0) == (loader == 1) ? 1 : 0;
    return count;
  }

 private:
  int block_, loaders_;
};

template <class C>
class Consumer {
 public:
  __device__ Consumer(const GemmArguments& g, std::uint32_t shared, int group)
      : g_(g),
        group_(group),
        stages_(shared + barrier_bytes),
        releaser_(g, Place(g.schedule).rank),
        ring_(shared, g.pipeline, group * group_bytes),
        epilogue_(shared + g.pipeline.buffer_offset(group), group) {}

  __device__ void run() {
    const Place place(g_.schedule);
    for (int job = place.first_job; job < g_.schedule.jobs(); job += place.clusters) {
      const GemmTask task = g_.schedule.task(job, place.rank);
      const FragmentPlace first{task.row * C::rows + group_ * C::fragments * fragment_rows,
                                task.column * C::columns, task.split};
      if (first.row >= g_.rows() || first.column >= g_.columns()) {
        skip(task.steps);
        continue;
      }
      if constexpr (!C::defers_stores) {
        epilogue_.send_all(g_);
        epilogue_.forget();
#pragma unroll
        for (auto& fragment : sum_) ptx::wgmma_declare(fragment);
      }
      multiply(task.steps);
      if constexpr (C::defers_stores) epilogue_.send_all(g_);
      store<In>(sum_, g_, first, epilogue_);
    }
    if constexpr (C::columns >= fragment_rows) {
      epilogue_.send_last(g_, stages_, group_, C::groups);
      ptx::wait_for_stores();
    }
  }

 private:
  using In = typename C::In;
  static constexpr int group_bytes = C::fragments * box_bytes;
  // Spreads the stores, and the groups' pauses for them.
  static constexpr int steps_per_box = 4;

  __device__ void skip(int steps) {
#pragma unroll 1
    for (int step = 0; step < steps; ++step, ring_.advance()) {
      ring_.wait_until_full();
      __syncwarp();
      releaser_.release(ring_);
    }
  }

  __device__ void multiply(int steps) {
    const bool mn_major_a = g_.sources[0].mn_major;
    if constexpr (C::takes_mn_major_b) {
      if (g_.sources[1].mn_major)
        return mn_major_a ? multiply<true, true>(steps) : multiply<false, true>(steps);
    }
    mn_major_a ? multiply<true, false>(steps) : multiply<false, false>(steps);
  }

  // Unless the pipeline is eager, one step's products stay in flight while the next step's are
  // issued, and its stage is released after that.
  template <bool MnMajorA, bool MnMajorB>
  __device__ void multiply(int steps) {
    Ring previous = ring_;
    settle();
    int step = 0;
#pragma unroll 1
    do {
      issue<MnMajorA, MnMajorB>(step > 0);
      if (g_.pipeline.eager) {
        ptx::wgmma_wait<0>();
        releaser_.release(ring_);
      } else {
        ptx::wgmma_wait<1>();
        releaser_.release(previous, step > 0);
      }
      previous = ring_;
      ring_.advance();
      if (C::defers_stores && !epilogue_.is_empty() && (step & (steps_per_box - 1)) == group_)
        epilogue_.send_box(g_);
    } while (++step < steps);
    ptx::wgmma_wait<0>();
    releaser_.release(previous, !g_.pipeline.eager);
    settle();
  }

  template <bool MnMajorA, bool MnMajorB>
  __device__ void issue(bool accumulate) {
    constexpr int a_pitch = MnMajorA ? line_bytes : sizeof(In);
    constexpr int b_pitch = MnMajorB ? line_bytes : sizeof(In);
    const std::uint64_t operand_a = ptx::wgmma_descriptor(ring_.address());
    const std::uint64_t operand_b =
        ptx::wgmma_advance(operand_a, g_.pipeline.a_bytes - group_ * group_bytes);
    ring_.wait_until_full();
    ptx::wgmma_fence();
#pragma unroll
    for (int k = 0; k < gemm_step; k += 16) {
#pragma unroll
      for (int fragment = 0; fragment < C::fragments; ++fragment) {
        ptx::wgmma<In, MnMajorA, MnMajorB>(
            sum_[fragment], ptx::wgmma_advance(operand_a, fragment * box_bytes + k * a_pitch),
            ptx::wgmma_advance(operand_b, k * b_pitch), accumulate || k > 0);
      }
    }
    ptx::wgmma_commit();
  }

  __device__ void settle() {
#pragma unroll
    for (auto& fragment : sum_) ptx::wgmma_settle(fragment);
  }

  const GemmArguments& g_;
  int group_;
  std::uint32_t stages_;
  Releaser releaser_;
  Ring ring_;
  TmaEpilogue<In, C::fragments, boxed_columns(C::columns)> epilogue_;
  float sum_[C::fragments][C::columns / 2] = {};
};

// A stage is full when both producers' bytes have landed, and empty when every warp that reads what
// this block loads into it has done so. Making a barrier takes some 50 cycles, so those warps share
// that work.
__device__ void make_barriers(const GemmArguments& g, StageBarriers* barriers, int warp,
                              int warps) {
  if (ptx::elect()) {
    const int readers = warps * Releaser::senders(g, Place(g.schedule).rank, warp % 2);
#pragma unroll 1
    for (int stage = warp; stage < g.pipeline.stages; stage += warps) {
      barriers[stage].full.init(2);
      barriers[stage].empty.init(readers);
    }
    ptx::publish_barriers_to_cluster();
  }
  __syncwarp();
}

// A short product is much of it this start, so the warps meet only once each has done its part.
template <class C>
__global__ __launch_bounds__(C::threads,
                             1) void gemm_kernel(const __grid_constant__ GemmArguments g) {
  extern __shared__ __align__(1024) std::uint8_t shared[];
  // The shuffles tell the compiler that these are the same in all lanes, and not to recompute them.
  const std::uint32_t address = __shfl_sync(all_lanes, ptx::shared_address(shared), 0);
  const int warp = __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
  constexpr int consumers = C::groups * group_size;
  const bool in_cluster = g.schedule.cluster() > 1;
  const auto wait_for_barriers = [&] {
    in_cluster ? ptx::wait_for_cluster() : ptx::sync_unaligned(0, consumers + 2 * warp_size);
  };

  if (const int group = warp / 4; group == C::groups) {
    if (in_cluster) ptx::arrive_at_cluster();
    if constexpr (C::groups > 1) ptx::shrink_registers<C::groups == 2 ? 24 : 32>();
    if (const int side = warp % 4; side < 2) {
      produce<true>(g, side, side == 0 ? C::rows : C::columns, address, wait_for_barriers);
    } else {
      if (side == 2 && ptx::elect()) {
        prefetch_maps(g);
        if (g.out.tma_extent[0] > 0) ptx::prefetch_map(g.out_map);
      }
      __syncwarp();
      if (in_cluster) ptx::wait_for_cluster();
    }
  } else {
    make_barriers(g, reinterpret_cast<StageBarriers*>(shared), warp, consumers / warp_size);
    if (in_cluster) ptx::arrive_at_cluster();
    prefetch_small_operands(g, consumers);
    wait_for_barriers();
    if constexpr (C::groups > 1) ptx::grow_registers<C::groups == 2 ? 240 : 160>();
    ptx::grid_dependency_sync();
    Consumer<C>(g, address, group).run();
  }
}

template <class In, std::size_t... Numbers>
Entry kernel_among(int config, std::index_sequence<Numbers...>) {
  const Entry kernels[] = {gemm_kernel<Config<Numbers, In>>...};
  return kernels[config];
}

}  // namespace

template <class In>
Entry gemm_kernel_for(int config) {
  return kernel_among<In>(config, std::make_index_sequence<std::size(gemm_configs)>{});
}

template Entry gemm_kernel_for<half>(int);
template Entry gemm_kernel_for<bfloat16>(int);

}  // namespace kiln::cuda::sm90
