// One pass. A block scans a tile in registers, publishes its total, and adds the totals of the
// tiles before it. A warp owns a contiguous run of the tile, as rows of one pack per lane.

#include <kiln/cuda/scan.hpp>

#include "scan/look_back.cuh"

namespace kiln::cuda {
namespace {

constexpr int threads = 256;
constexpr int warps = threads / warp_size;
constexpr int rows = 8;

template <class Acc>
struct Tile {
  static constexpr int width = 16 / sizeof(Acc);
  static constexpr int pitch = warp_size * width;
  static constexpr int size = warps * rows * pitch;
};

// Makes each pack a running sum, and `before` what precedes it in the warp. Returns the warp's
// total.
template <class Acc, int Width>
__device__ Acc scan_warp(Acc (&value)[rows][Width], Acc (&before)[rows]) {
  const int lane = threadIdx.x % warp_size;
  Acc total = 0;
#pragma unroll
  for (int row = 0; row < rows; ++row) {
#pragma unroll
    for (int e = 1; e < Width; ++e) value[row][e] += value[row][e - 1];
    Acc through = value[row][Width - 1];
#pragma unroll
    for (int reach = 1; reach < warp_size; reach *= 2) {
      const Acc earlier = __shfl_up_sync(all_lanes, through, reach);
      if (lane >= reach) through += earlier;
    }
    // Shifted, not subtracted: an infinity must not reach the elements before it.
    const Acc previous = __shfl_up_sync(all_lanes, through, 1);
    before[row] = lane == 0 ? total : total + previous;
    total += __shfl_sync(all_lanes, through, warp_size - 1);
  }
  return total;
}

// The sum of all that precedes this warp, in its tile and before it.
template <class Acc>
__device__ Acc carry_into_warp(Acc warp_total, const LookBack<Acc>& look_back) {
  constexpr int levels = LookBack<Acc>::levels;
  static_assert(levels < warps);
  __shared__ Acc warp_totals[warps];
  __shared__ Acc level_sums[levels];
  const int warp = threadIdx.x / warp_size;
  const bool leads = threadIdx.x % warp_size == 0;

  if (leads) warp_totals[warp] = warp_total;
  __syncthreads();
  Acc in_tile = 0;
  for (int earlier = 0; earlier < warp; ++earlier) in_tile += warp_totals[earlier];
  if (warp == warps - 1) look_back.publish(in_tile + warp_total);
  if (warp < levels) {
    const Acc sum = look_back.preceding(warp);
    if (leads) level_sums[warp] = sum;
  }
  __syncthreads();
  Acc before_tile = 0;
  for (const Acc sum : level_sums) before_tile += sum;
  return before_tile + in_tile;
}

// Converting loads need more registers than four resident blocks would leave them.
template <class In, class Out>
__global__ __launch_bounds__(threads, sizeof(In) == sizeof(Accumulator<Out>)
                                          ? 4
                                          : 3) void scan_kernel(ScanProblem<In, Out> p,
                                                                Flags* flags) {
  using Acc = Accumulator<Out>;
  using T = Tile<Acc>;
  __shared__ Ticket ticket;
  if (threadIdx.x == 0) ticket = take_ticket(flags);
  __syncthreads();

  const auto x = segment(p.x, Index{ticket.tile} * T::size, T::size);
  const auto y = segment(p.y, Index{ticket.tile} * T::size, T::size);
  const int count = static_cast<int>(x.extent[0]);
  const int first = threadIdx.x / warp_size * rows * T::pitch + threadIdx.x % warp_size * T::width;

  Acc value[rows][T::width];
  Acc before[rows];
  load_rows(value, x, first, T::pitch, count == T::size);
  const Acc carry = carry_into_warp(scan_warp(value, before), LookBack<Acc>(flags, ticket));

  const auto inclusive = [&](int row, int e) {
    return convert<Out>(carry + (before[row] + value[row][e]));
  };
  const auto output = [&](int row, int e) {
    if (p.kind == ScanKind::inclusive) return inclusive(row, e);
    return e == 0 ? convert<Out>(carry + before[row]) : inclusive(row, e - 1);
  };
  const bool writes_total = p.total != nullptr && ticket.tile == gridDim.x - 1;
  if (count == T::size && is_packed<T::width>(y) && !writes_total) {
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      Pack<Out, T::width> pack;
#pragma unroll
      for (int e = 0; e < T::width; ++e) pack.at[e] = output(row, e);
      store_pack(y.data + first + row * T::pitch, pack);
    }
    return;
  }
#pragma unroll
  for (int row = 0; row < rows; ++row) {
#pragma unroll
    for (int e = 0; e < T::width; ++e) {
      const int i = first + row * T::pitch + e;
      if (i < count) y(i) = output(row, e);
      if (writes_total && i == max(count - 1, 0)) *p.total = inclusive(row, e);
    }
  }
}

}  // namespace

template <class In, class Out>
cudaError_t enqueue_scan(const ScanProblem<In, Out>& problem, const Queue& queue) {
  using Acc = Accumulator<Out>;
  const Index tiles = std::max<Index>(1, ceil_div(problem.x.size(), Tile<Acc>::size));
  std::shared_ptr<void> flags;
  KILN_TRY(borrow(queue.stream, queue.workspace, Workspace::Part::flags,
                  LookBack<Acc>::bytes(tiles), flags));
  return start(scan_kernel<In, Out>, {tiles, threads}, queue.stream, problem,
               static_cast<Flags*>(flags.get()));
}

#define KILN_INSTANTIATE(In, Out) \
  template cudaError_t enqueue_scan(const ScanProblem<In, Out>&, const Queue&);
KILN_FOR_EACH_SUMMAND(KILN_INSTANTIATE)

}  // namespace kiln::cuda
