#pragma once

// One launch, with a block on each multiprocessor. A block keeps a ring of tiles,
// and its warps play four roles: one fetches tiles, eight sum them and publish the totals, one
// looks back for the sum of the earlier tiles, and eight scan. A tile waits for its carry while
// later ones arrive, so the memory never idles.
//
// A tile that is not copied is read twice from global memory, in the same order. A `Config` has:
//   pack_bytes       the size of a lane's stores, which sets the order of additions
//   short_tile_bytes for a short x
//   copies_short     whether a short x is copied too

#include "blocks/pipeline_state.cuh"
#include "ptx/dependent_launch.cuh"
#include "ptx/load.cuh"
#include "ptx/roles.cuh"
#include "ptx/tma.cuh"
#include "scan/look_back.cuh"
#include "scan/slice.cuh"

namespace kiln::cuda::scan {

inline constexpr int slices = 8;  // To a tile.
inline constexpr int threads = (2 * slices + 2) * warp_size;
inline constexpr int stages = 6;
inline constexpr int copies_in_flight = 3;
inline constexpr int large_tile_bytes = 32 << 10;
inline constexpr int buffer_bytes = large_tile_bytes + 128;  // A copy starts and ends on 16 bytes.

struct Tiles {
  int tile_bytes;
  unsigned tiles;
  bool copies;
  bool spares_cache;  // Whether L2 should drop x first, because that lets y stay there.
};

// Smaller tiles spread a short x over more multiprocessors. Their size sets the order of additions,
// so it depends on the size of x alone.
template <class Config>
Tiles tiles_for(Index bytes, bool contiguous, const Device& device) {
  const bool is_short = bytes <= 2 << 20;
  const int tile_bytes = is_short ? Config::short_tile_bytes : large_tile_bytes;
  const bool copies =
      (Config::copies_short || !is_short) && contiguous && has_large_shared_memory(device);
  const auto tiles = static_cast<unsigned>(std::max<Index>(1, ceil_div(bytes, tile_bytes)));
  return {tile_bytes, tiles, copies, bytes <= 32 << 20};
}

template <class Acc>
struct Stage {
  ptx::Barrier loaded, summed, freed;
  Ticket ticket;
  Acc carry;
  Acc slice_sum[slices];
};

using PipelineState = cuda::PipelineState<stages>;

// Where each tile of x is read from.
template <class In>
struct Source {
  Strided<const In, 1> x;
  Tiles plan;
  char* buffers;  // Null if nothing is copied.

  __device__ Index tile_size() const { return plan.tile_bytes / sizeof(In); }

  __device__ Strided<const In, 1> in_memory(unsigned tile) const {
    return segment(x, tile * tile_size(), tile_size());
  }

  __device__ Strided<const In, 1> fetched(unsigned tile, int stage) const {
    auto part = in_memory(tile);
    if (is_copied(tile)) part.data = reinterpret_cast<const In*>(buffer(stage) + offset());
    return part;
  }

  __device__ void prefetch(unsigned tile) const {
    const auto part = in_memory(tile);
    if (x.stride[0] == 1) ptx::prefetch_bytes(part.data, part.size() * sizeof(In));
  }

  __device__ void fetch([[maybe_unused]] unsigned tile, [[maybe_unused]] int stage,
                        ptx::Barrier& loaded) const {
#if __CUDA_ARCH__ >= 900
    if (is_copied(tile)) {
      const int bytes = plan.tile_bytes + (offset() == 0 ? 0 : 16);
      const auto* first = reinterpret_cast<const char*>(in_memory(tile).data);
      loaded.arrive_expecting(bytes);
      if (plan.spares_cache) return loaded.load_bytes_once(buffer(stage), first - offset(), bytes);
      return loaded.load_bytes(buffer(stage), first - offset(), bytes);
    }
#endif
    loaded.arrive();
  }

 private:
  __device__ int offset() const { return reinterpret_cast<std::uintptr_t>(x.data) % 16; }
  __device__ char* buffer(int stage) const { return buffers + stage * buffer_bytes; }

  // A copy must not reach outside x.
  __device__ bool is_copied(unsigned tile) const {
    const Index end = (tile + 1) * tile_size();
    constexpr Index margin = 16 / sizeof(In);
    return buffers != nullptr &&
           (offset() == 0 ? end <= x.size() : tile > 0 && end + margin <= x.size());
  }
};

template <class In, class Acc>
__device__ void fetch_tiles(const Source<In>& source, Stage<Acc>* ring, Flags* flags) {
  const Tiles& plan = source.plan;
  PipelineState oldest;
  int in_flight = 0;
  for (PipelineState pipe;; pipe.advance()) {
    if (in_flight < copies_in_flight) {
      ++in_flight;
    } else {
      ring[oldest.stage].loaded.wait(oldest.parity);
      oldest.advance();
    }
    Stage<Acc>& stage = ring[pipe.stage];
    stage.freed.wait(pipe.parity ^ 1);
    const Ticket ticket = take_ticket(flags, plan.tiles);
    stage.ticket = ticket;
    if (ticket.tile >= plan.tiles) return stage.loaded.arrive();
    source.fetch(ticket.tile, pipe.stage, stage.loaded);
  }
}

template <class Config, class In, class Out>
__global__ __launch_bounds__(threads, 1) void scan_kernel(ScanProblem<In, Out> p, Flags* flags,
                                                          Tiles plan) {
  using Acc = Accumulator<Out>;
  using WarpSlice = Slice<In, Out, Config::pack_bytes>;
  static_assert(Config::short_tile_bytes % (slices * WarpSlice::summed_step * sizeof(In)) == 0);
  __shared__ Stage<Acc> ring[stages];
  __shared__ typename WarpSlice::Spare spare[slices];
  const int warp = __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
  const bool leads = threadIdx.x % warp_size == 0;

  if (threadIdx.x < stages) {
    ring[threadIdx.x].loaded.init(1);
    ring[threadIdx.x].summed.init(2);
    ring[threadIdx.x].freed.init(threads - warp_size);
  }
  Source<In> source{p.x, plan, nullptr};
  const int slice_size = plan.tile_bytes / (slices * sizeof(In));
#if __CUDA_ARCH__ >= 900
  extern __shared__ __align__(128) char buffers[];
  if (plan.copies) source.buffers = buffers;
  if (threadIdx.x < stages) ptx::publish_barriers();
#endif
  if (threadIdx.x == warp_size) source.prefetch(blockIdx.x);
  __syncthreads();
  ptx::grid_dependency_sync();

  const auto for_each_tile = [&](const auto& body) {
    for (PipelineState pipe;; pipe.advance()) {
      Stage<Acc>& stage = ring[pipe.stage];
      stage.loaded.wait(pipe.parity);
      const Ticket ticket = stage.ticket;
      if (ticket.tile >= plan.tiles) return;
      body(stage, pipe, ticket);
      stage.freed.arrive();
    }
  };

  if (warp < slices) {
    for_each_tile([&](Stage<Acc>& stage, PipelineState pipe, Ticket ticket) {
      stage.summed.wait(pipe.parity);
      Acc in_tile = 0;
      for (int earlier = 0; earlier < warp; ++earlier) in_tile += stage.slice_sum[earlier];
      WarpSlice::scan({p.kind, source.fetched(ticket.tile, pipe.stage),
                       segment(p.y, ticket.tile * source.tile_size(), source.tile_size()),
                       ticket.tile == plan.tiles - 1 ? p.total : nullptr},
                      warp * slice_size, slice_size, stage.carry + in_tile, spare[warp]);
    });
  } else if (warp < 2 * slices) {
    for_each_tile([&](Stage<Acc>& stage, PipelineState pipe, Ticket ticket) {
      const int own = warp - slices;
      const Acc sum =
          WarpSlice::sum(source.fetched(ticket.tile, pipe.stage), own * slice_size, slice_size);
      if (leads) stage.slice_sum[own] = sum;
      ptx::sync(1, slices * warp_size);
      if (own != 0 || !leads) return;
      const Acc total = detail::pairwise_sum<slices>([&](int i) { return stage.slice_sum[i]; });
      Slot<Acc>::of(flags, ticket.tile).write(total, ticket.tag);
      stage.summed.arrive();
    });
  } else if (warp == 2 * slices) {
    LookBack<Acc> look_back(flags);
    for_each_tile([&](Stage<Acc>& stage, PipelineState, Ticket ticket) {
      const Acc carry = look_back.sum_before(ticket);
      if (!leads) return;
      stage.carry = carry;
      stage.summed.arrive();
    });
  } else if (leads) {
    fetch_tiles(source, ring, flags);
  }
}

template <class Config, class In, class Out, class Total>
Plan plan_tiles(const ScanProblem<In, Out, Total>& p, const Device& device) {
  constexpr Index smallest_tile = 4096;
  if (p.x.size() > max_blocks * smallest_tile) return too_large();
  if (!std::is_same_v<Out, Total>) return Plan::decline("the kernel needs total and y of one type");
  const Tiles tiles = tiles_for<Config>(p.x.size() * sizeof(In), p.x.stride[0] == 1, device);
  return Plan::accept(slots_bytes<Accumulator<Out>>(tiles.tiles), tiles);
}

template <class Config, class In, class Out, class Total>
cudaError_t start_scan(const ScanProblem<In, Out, Total>& p, const Plan& plan, const Queue& queue) {
  if constexpr (std::is_same_v<Out, Total>) {
    const auto tiles = plan.parameters<Tiles>();
    std::shared_ptr<void> flags;
    KILN_TRY(borrow(plan, queue, flags, Workspace::Part::flags));
    const Index blocks = std::min<Index>(tiles.tiles, queue.device.multiprocessors);
    const std::size_t shared_bytes = tiles.copies ? stages * buffer_bytes : 0;
    if (tiles.copies) KILN_TRY(allow_shared(scan_kernel<Config, In, Out>, shared_bytes));
    return start(scan_kernel<Config, In, Out>, {blocks, threads, shared_bytes, true}, queue.stream,
                 p, static_cast<Flags*>(flags.get()), tiles);
  } else {
    return cudaErrorNotSupported;
  }
}

}  // namespace kiln::cuda::scan
