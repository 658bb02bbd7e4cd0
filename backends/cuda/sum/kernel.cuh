#pragma once

// One launch. Each block sums a chunk, and one more block adds the chunks' sums as they arrive. A
// chunk is a subtree of the order in pairwise.hpp, so no `Config` changes the bits. One has:
//   threads       to a block
//   resident      blocks to a multiprocessor
//   load_bytes    the size of a load
//   early_chunks  how many are fetched into L2 while the kernel before this one ends

#include <kiln/base/pairwise.hpp>
#include <kiln/cuda/sum.hpp>

#include "ptx/load.cuh"
#include "ptx/overlap.cuh"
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

// Waits for the chunks' sums, a group at a time. Thread 0 gets their total. No other block waits,
// so they all run whatever order they start in.
template <class Config, class Acc>
__device__ Acc collect(Flags* flags, unsigned chunks, unsigned tag) {
  constexpr unsigned group_size = Config::threads * rows;
  __shared__ detail::PairwiseStream<Acc> groups;
  if (threadIdx.x == 0) groups.clear();
  const unsigned own = threadIdx.x / warp_size * warp_size * rows;
  for (unsigned first = 0; first < chunks; first += group_size) {
    Acc row_sums[rows];
    wait_for_slots(row_sums, flags, first + own, chunks, tag);
    const Acc sum = block_sum<Config>(row_sums);
    if (threadIdx.x == 0) groups.add(sum);
    __syncthreads();
  }
  return threadIdx.x == 0 ? groups.total() : Acc{0};
}

// With one chunk there are no flags, and no block collects. Otherwise block 0 does.
template <class Config, class In, class Out>
__global__ __launch_bounds__(Config::threads,
                             Config::resident) void sum_kernel(SumProblem<In, Out> p,
                                                               Flags* flags) {
  using Acc = Accumulator<Out>;
  const auto finish = [&](Acc sum) {
    if (threadIdx.x == 0) *p.result = detail::finish_sum<Out>(sum);
  };
  const auto read_tag = [&] {
    return tag_in(FlagWord(flags->counter).load(::cuda::memory_order_relaxed));
  };
  if (flags != nullptr && blockIdx.x == 0) {
    ptx::take_turn();
    const unsigned tag = read_tag();
    finish(collect<Config, Acc>(flags, gridDim.x - 1, tag));
    if (threadIdx.x == 0) end_call(flags, tag);
    return;
  }

  const unsigned index = flags == nullptr ? 0 : blockIdx.x - 1;
  const auto chunk = segment(p.x, Index{index} * chunk_size<Config, In>, chunk_size<Config, In>);
  if (threadIdx.x == 0 && index < Config::early_chunks && chunk.stride[0] == 1)
    ptx::prefetch_bytes(chunk.data, chunk.size() * sizeof(In));
  ptx::take_turn();
  const bool publishes = flags != nullptr && threadIdx.x == 0;
  const unsigned tag = publishes ? read_tag() : 0;
  const Acc sum = chunk_sum<Config, Acc>(chunk);
  if (publishes) Slot<Acc>::of(flags, index).write(sum, tag);
  if (flags == nullptr) finish(sum);
}

template <class Config, class In, class Out>
cudaError_t start_sum(const SumProblem<In, Out>& problem, const Queue& queue) {
  const Index chunks = ceil_div(problem.x.size(), chunk_size<Config, In>);
  std::shared_ptr<void> flags;
  if (chunks > 1) KILN_TRY(borrow_slots<Accumulator<Out>>(queue, chunks, flags));
  return start(sum_kernel<Config, In, Out>, {chunks > 1 ? chunks + 1 : 1, Config::threads, 0, true},
               queue.stream, problem, static_cast<Flags*>(flags.get()));
}

}  // namespace kiln::cuda::sum
