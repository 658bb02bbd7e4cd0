// One launch. Each block sums a chunk, and one more block adds the chunks' sums as they arrive. A
// chunk is a subtree of the order in pairwise.hpp.

#include <kiln/base/pairwise.hpp>
#include <kiln/cuda/sum.hpp>

#include "ptx/load.cuh"
#include "ptx/overlap.cuh"
#include "runtime/rows.cuh"
#include "runtime/slots.cuh"

namespace kiln::cuda {
namespace {

using detail::pairwise_sum;

constexpr int threads = 512;
constexpr int warps = threads / warp_size;
constexpr int rows = 4;  // 16-byte loads in flight per thread.
constexpr int chunk_bytes = threads * rows * 16;
constexpr unsigned early_chunks = 64;  // Fetched into L2 while the kernel before this one ends.

template <class T>
constexpr int width = 16 / sizeof(T);
template <class T>
constexpr int chunk_size = chunk_bytes / sizeof(T);

// Of all the warps' rows, in every thread. A second call needs a barrier before it.
template <class Acc>
__device__ Acc block_sum(Acc (&row_sums)[rows]) {
  __shared__ Acc warp_sums[warps];
  Acc sum = sum_each_row(row_sums);
#pragma unroll
  for (int reach = 1; reach < rows; reach *= 2) sum += __shfl_xor_sync(all_lanes, sum, reach);
  if (threadIdx.x % warp_size == 0) warp_sums[threadIdx.x / warp_size] = sum;
  __syncthreads();
  return pairwise_sum<warps>([&](int i) { return warp_sums[i]; });
}

template <class Acc, class T>
__device__ Acc chunk_sum(const Strided<const T, 1>& chunk) {
  Pack<T, width<T>> packs[rows];
  load_rows(packs, chunk, threadIdx.x / warp_size * (chunk_size<T> / warps));
  Acc row_sums[rows];
#pragma unroll
  for (int row = 0; row < rows; ++row)
    row_sums[row] = pairwise_sum<width<T>>([&](int e) { return convert<Acc>(packs[row].at[e]); });
  return block_sum(row_sums);
}

// Waits for the chunks' sums, a group at a time. Thread 0 gets their total. No other block waits,
// so they all run whatever order they start in.
template <class Acc>
__device__ Acc collect(Flags* flags, unsigned chunks, unsigned tag) {
  constexpr unsigned group_size = threads * rows;
  __shared__ detail::PairwiseStream<Acc> groups;
  if (threadIdx.x == 0) groups.clear();
  const unsigned own = threadIdx.x / warp_size * warp_size * rows;
  for (unsigned first = 0; first < chunks; first += group_size) {
    Acc row_sums[rows];
    wait_for_slots(row_sums, flags, first + own, chunks, tag);
    const Acc sum = block_sum(row_sums);
    if (threadIdx.x == 0) groups.add(sum);
    __syncthreads();
  }
  return threadIdx.x == 0 ? groups.total() : Acc{0};
}

// With one chunk there are no flags, and no block collects. Otherwise block 0 does.
template <class In, class Out>
__global__ __launch_bounds__(threads, 2) void sum_kernel(SumProblem<In, Out> p, Flags* flags) {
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
    finish(collect<Acc>(flags, gridDim.x - 1, tag));
    if (threadIdx.x == 0) end_call(flags, tag);
    return;
  }

  const unsigned index = flags == nullptr ? 0 : blockIdx.x - 1;
  const auto chunk = segment(p.x, Index{index} * chunk_size<In>, chunk_size<In>);
  if (threadIdx.x == 0 && index < early_chunks && chunk.stride[0] == 1)
    ptx::prefetch_bytes(chunk.data, chunk.size() * sizeof(In));
  ptx::take_turn();
  const bool publishes = flags != nullptr && threadIdx.x == 0;
  const unsigned tag = publishes ? read_tag() : 0;
  const Acc sum = chunk_sum<Acc>(chunk);
  if (publishes) Slot<Acc>::of(flags, index).write(sum, tag);
  if (flags == nullptr) finish(sum);
}

}  // namespace

template <class In, class Out>
cudaError_t enqueue_sum(const SumProblem<In, Out>& problem, const Queue& queue) {
  const Index chunks = ceil_div(problem.x.size(), chunk_size<In>);
  std::shared_ptr<void> flags;
  if (chunks > 1) KILN_TRY(borrow_slots<Accumulator<Out>>(queue, chunks, flags));
  return start(sum_kernel<In, Out>, {chunks > 1 ? chunks + 1 : 1, threads, 0, true}, queue.stream,
               problem, static_cast<Flags*>(flags.get()));
}

#define KILN_INSTANTIATE(In, Out) \
  template cudaError_t enqueue_sum(const SumProblem<In, Out>&, const Queue&);
KILN_FOR_EACH_SUMMAND(KILN_INSTANTIATE)

}  // namespace kiln::cuda
