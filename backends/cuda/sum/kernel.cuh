#pragma once

// One launch. Each block sums a chunk, and one adds the chunks' sums. A chunk is a subtree of the
// order in pairwise.hpp, so no `Config` changes the bits. One has:
//   threads       to a block
//   resident      blocks to a multiprocessor
//   load_bytes    the size of a load
//   early_chunks  how many are fetched into L2 while the kernel before this one ends
//   patience      how often block 0 looks for a group of sums before it stops waiting

#include <kiln/base/pairwise.hpp>

#include "blocks/slots.cuh"
#include "blocks/vector_loads.cuh"
#include "ptx/dependent_launch.cuh"
#include "ptx/load.cuh"

namespace kiln::cuda::sum {

using detail::pairwise_sum;

inline constexpr int rows = 4;  // Loads in flight per thread.

template <class Config, class T>
inline constexpr int chunk_size = Config::threads* rows* Config::load_bytes / sizeof(T);

// Of all the warps' rows, in every thread. A second call needs a barrier before it.
template <class Config, class Acc>
__device__ Acc block_sum(Acc (&row_sums)[rows]) {
  constexpr int warps = Config::threads / warp_size;
  __shared__ Acc warp_sums[warps];
  Acc sum = sum_each_row(row_sums);
#pragma unroll
  for (int reach = 1; reach < rows; reach *= 2) sum += __shfl_xor_sync(all_lanes, sum, reach);
  if (threadIdx.x % warp_size == 0) warp_sums[threadIdx.x / warp_size] = sum;
  __syncthreads();
  return pairwise_sum<warps>([&](int i) { return warp_sums[i]; });
}

template <class Config, class Acc, class T>
__device__ Acc chunk_sum(const Strided<const T, 1>& chunk) {
  constexpr int width = Config::load_bytes / sizeof(T);
  Pack<T, width> packs[rows];
  load_rows(packs, chunk, threadIdx.x / warp_size * (warp_size * rows * width));
  Acc row_sums[rows];
#pragma unroll
  for (int row = 0; row < rows; ++row)
    row_sums[row] = pairwise_sum<width>([&](int e) { return convert<Acc>(packs[row].at[e]); });
  return block_sum<Config>(row_sums);
}

// Adds the chunks' sums as they arrive, a group at a time, and ends the call. False if it gave up
// waiting, which it does only if it `MayGiveUp`.
template <class Config, bool MayGiveUp, class Out>
__device__ bool collect(Flags* flags, unsigned tag, Out* result) {
  using Acc = Accumulator<Out>;
  constexpr unsigned group_size = Config::threads * rows;
  __shared__ detail::PairwiseStream<Acc> groups;
  if (threadIdx.x == 0) groups.clear();
  const unsigned chunks = gridDim.x - 1;
  const unsigned own = threadIdx.x / warp_size * warp_size * rows;
  for (unsigned first = 0; first < chunks; first += group_size) {
    Acc row_sums[rows];
    bool arrived = false;
    // Unrolled, a sum of floats takes the registers that leave three blocks to a multiprocessor.
    // With four, short sums are slower on an H100.
#pragma unroll 2
    for (int looks = 0; !arrived && looks < Config::patience; looks += MayGiveUp ? 1 : 0)
      arrived = read_slots(row_sums, flags, first + own, chunks, tag);
    if (!__syncthreads_and(arrived)) return false;
    const Acc sum = block_sum<Config>(row_sums);
    if (threadIdx.x == 0) groups.add(sum);
  }
  if (threadIdx.x == 0) {
    *result = detail::finish_sum<Out>(groups.total());
    end_call(flags, tag);
  }
  return true;
}

template <class Config, class In, class Out>
inline constexpr int resident =
    resident_or_on_80(Config::resident, sizeof(In) <= 2 && sizeof(Out) == 8 ? 0 : Config::resident);

// With one chunk there are no flags, and nothing to collect. Otherwise block 0 has no chunk, and
// collects. It must not wait for ever, since the others may need its place to start. So they each
// take a ticket, and so does block 0 if it gives up. The holder of the last ticket then collects,
// and waits only for blocks that have started.
template <class Config, class In, class Out>
__global__ __launch_bounds__(Config::threads,
                             resident<Config, In, Out>) void sum_kernel(SumProblem<In, Out> p,
                                                                        Flags* flags) {
  using Acc = Accumulator<Out>;
  __shared__ std::uint64_t ticket;
  if (flags != nullptr && blockIdx.x == 0) {
    ptx::grid_dependency_sync();
    const unsigned tag = tag_in(FlagWord(flags->counter).load(::cuda::memory_order_relaxed));
    if (collect<Config, true>(flags, tag, p.result)) return;
    if (threadIdx.x == 0) ticket = ptx::take_ticket(&flags->counter);
  } else {
    const unsigned index = flags == nullptr ? 0 : blockIdx.x - 1;
    const auto chunk = segment(p.x, Index{index} * chunk_size<Config, In>, chunk_size<Config, In>);
    if (threadIdx.x == 0 && index < Config::early_chunks && chunk.stride[0] == 1)
      ptx::prefetch_bytes(chunk.data, chunk.size() * sizeof(In));
    ptx::grid_dependency_sync();
    const bool publishes = flags != nullptr && threadIdx.x == 0;
    const std::uint64_t taken = publishes ? ptx::take_ticket(&flags->counter) : 0;
    const Acc sum = chunk_sum<Config, Acc>(chunk);
    if (flags == nullptr) {
      if (threadIdx.x == 0) *p.result = detail::finish_sum<Out>(sum);
      return;
    }
    if (publishes) {
      Slot<Acc>::of(flags, index).write(sum, tag_in(taken));
      ticket = taken;
    }
  }
  __syncthreads();
  if (static_cast<unsigned>(ticket) == gridDim.x - 1)
    collect<Config, false>(flags, tag_in(ticket), p.result);
}

template <class Config, class In, class Out>
Plan plan_chunks(const SumProblem<In, Out>& p) {
  constexpr Index smallest_chunk = 4096;
  if (p.x.size() > (max_blocks - 1) * smallest_chunk) return too_large();
  const Index chunks = ceil_div(p.x.size(), chunk_size<Config, In>);
  if (chunks <= 1) return Plan::accept(0, Index{1});
  return Plan::accept(slots_bytes<Accumulator<Out>>(chunks), chunks + 1);
}

// The plan's parameter is the number of blocks.
template <class Config, class In, class Out>
cudaError_t start_sum(const SumProblem<In, Out>& p, const Plan& plan, const Queue& queue) {
  std::shared_ptr<void> flags;
  KILN_TRY(borrow(plan, queue, flags, Workspace::Part::flags));
  return start(sum_kernel<Config, In, Out>, {plan.parameters<Index>(), Config::threads, 0, true},
               queue.stream, p, static_cast<Flags*>(flags.get()));
}

}  // namespace kiln::cuda::sum
