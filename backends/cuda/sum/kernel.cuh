#pragma once

// One launch. Each block sums a chunk, and the last to take a ticket adds the chunks' sums. A
// chunk is a subtree of the order in pairwise.hpp, so no `Config` changes the bits. One has:
//   threads       to a block
//   resident      blocks to a multiprocessor
//   load_bytes    the size of a load
//   early_chunks  how many are fetched into L2 while the kernel before this one ends
//   group_lag     how many blocks after a group one adds it up: more than a device holds at once

#include <kiln/base/pairwise.hpp>
#include <kiln/cuda/sum.hpp>

#include "ptx/load.cuh"
#include "ptx/overlap.cuh"
#include "ptx/ticket.cuh"
#include "runtime/rows.cuh"
#include "runtime/slots.cuh"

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

// The chunks' sums are added in groups. The groups' own slots follow those of the chunks.
template <class Config>
inline constexpr unsigned group_size = Config::threads* rows;

template <class Config>
__device__ unsigned own_slots(unsigned group) {
  return group * group_size<Config> + threadIdx.x / warp_size * warp_size * rows;
}

// Reading all the slots at the end would take a few percent of the time. So a block that comes well
// after a group adds it up, if all of it has arrived.
template <class Config, class Acc>
__device__ void try_group(Flags* flags, unsigned group, unsigned chunks, unsigned tag) {
  Acc row_sums[rows];
  if (!__syncthreads_and(read_slots(row_sums, flags, own_slots<Config>(group), chunks, tag)))
    return;
  const Acc sum = block_sum<Config>(row_sums);
  if (threadIdx.x == 0) Slot<Acc>::of(flags, chunks + group).write(sum, tag);
  __syncthreads();
}

// Takes the groups that are added up already, and waits for the chunks of the others. Thread 0 gets
// the total.
template <class Config, class Acc>
__device__ Acc collect(Flags* flags, unsigned chunks, unsigned tag) {
  const auto wait_for_group = [&](unsigned group) {
    Acc row_sums[rows];
    wait_for_slots(row_sums, flags, own_slots<Config>(group), chunks, tag);
    return block_sum<Config>(row_sums);
  };
  const unsigned groups = (chunks - 1) / group_size<Config> + 1;
  if (groups == 1) return wait_for_group(0);

  __shared__ detail::PairwiseStream<Acc> total;
  if (threadIdx.x == 0) total.clear();
  Acc group_sum = 0;
  bool is_added = false;
  for (unsigned group = 0; group < groups; ++group) {
    const unsigned holder = group % Config::threads;
    if (holder == 0) {
      is_added = group + threadIdx.x + 1 < groups &&
                 Slot<Acc>::of(flags, chunks + group + threadIdx.x).read(group_sum, tag);
    }
    if (!__syncthreads_or(threadIdx.x == holder && is_added)) {
      const Acc sum = wait_for_group(group);
      if (threadIdx.x == holder) group_sum = sum;
    }
    if (threadIdx.x == holder) total.add(group_sum);
  }
  __syncthreads();
  return threadIdx.x == 0 ? total.total() : Acc{0};
}

// The block with the last ticket collects once its own chunk is done, so it waits only for blocks
// that have started. One block has no chunk: it usually starts last, and then collects while the
// others finish. With one chunk there are no flags, and no block collects.
template <class Config, class In, class Out>
__global__ __launch_bounds__(Config::threads,
                             Config::resident) void sum_kernel(SumProblem<In, Out> p,
                                                               Flags* flags) {
  using Acc = Accumulator<Out>;
  const auto finish = [&](Acc sum) {
    if (threadIdx.x == 0) *p.result = detail::finish_sum<Out>(sum);
  };
  const unsigned chunks = gridDim.x - 1;
  const bool has_chunk = flags == nullptr || blockIdx.x < chunks;
  const auto chunk =
      segment(p.x, Index{blockIdx.x} * chunk_size<Config, In>, chunk_size<Config, In>);
  if (threadIdx.x == 0 && has_chunk && blockIdx.x < Config::early_chunks && chunk.stride[0] == 1)
    ptx::prefetch_bytes(chunk.data, chunk.size() * sizeof(In));
  ptx::take_turn();
  const bool publishes = flags != nullptr && threadIdx.x == 0;
  const std::uint64_t counter = publishes ? ptx::take_ticket(&flags->counter) : 0;
  const Acc sum = has_chunk ? chunk_sum<Config, Acc>(chunk) : 0;
  if (flags == nullptr) return finish(sum);

  __shared__ std::uint64_t shared_counter;
  if (publishes) {
    if (has_chunk) Slot<Acc>::of(flags, blockIdx.x).write(sum, tag_in(counter));
    shared_counter = counter;
  }
  __syncthreads();
  const unsigned tag = tag_in(shared_counter);
  if (blockIdx.x > group_size<Config> && blockIdx.x % group_size<Config> == Config::group_lag)
    try_group<Config, Acc>(flags, blockIdx.x / group_size<Config> - 1, chunks, tag);
  if (static_cast<unsigned>(shared_counter) != chunks) return;
  finish(collect<Config, Acc>(flags, chunks, tag));
  if (threadIdx.x == 0) end_call(flags, tag);
}

template <class Config, class In, class Out>
cudaError_t start_sum(const SumProblem<In, Out>& problem, const Queue& queue) {
  const Index chunks = ceil_div(problem.x.size(), chunk_size<Config, In>);
  std::shared_ptr<void> flags;
  if (chunks > 1)
    KILN_TRY(borrow_slots<Accumulator<Out>>(queue, chunks + chunks / group_size<Config>, flags));
  return start(sum_kernel<Config, In, Out>, {chunks > 1 ? chunks + 1 : 1, Config::threads, 0, true},
               queue.stream, problem, static_cast<Flags*>(flags.get()));
}

}  // namespace kiln::cuda::sum
