// One launch. Each block sums a chunk by a fixed tree, and the last block to finish sums the
// partial sums the same way. The order of additions depends on n and the types alone.

#include <cuda/atomic>
#include <kiln/cuda/sum.hpp>

#include "runtime/flags.hpp"
#include "runtime/kernel.cuh"

namespace kiln::cuda {
namespace {

constexpr int threads = 256;
constexpr int warps = threads / warp_size;
constexpr int rows = 8;  // 16-byte loads in flight per thread.

template <class T>
constexpr int width = 16 / sizeof(T);
template <class T>
constexpr Index chunk_size = threads* rows* width<T>;

template <int Count, class Element>
__device__ auto tree_sum(const Element& element, int first = 0) {
  if constexpr (Count == 1) {
    return element(first);
  } else {
    return tree_sum<Count / 2>(element, first) + tree_sum<Count / 2>(element, first + Count / 2);
  }
}

// Returns the sum in every thread. `warp_sums` must be free, and is in use until the next barrier.
template <class Acc, class T>
__device__ Acc chunk_sum(const Strided<const T, 1>& x, Index chunk, Acc* warp_sums) {
  const auto part = segment(x, chunk * chunk_size<T>, chunk_size<T>);
  Acc value[rows][width<T>];
  load_rows(value, part, threadIdx.x * width<T>, threads * width<T>,
            part.extent[0] == chunk_size<T>);
  const Acc sum =
      warp_sum(tree_sum<rows * width<T>>([&](int i) { return value[i / width<T>][i % width<T>]; }));
  if (threadIdx.x % warp_size == 0) warp_sums[threadIdx.x / warp_size] = sum;
  __syncthreads();
  return tree_sum<warps>([&](int warp) { return warp_sums[warp]; });
}

// Publishes this block's sum. True in the block that does so last, which then sees all the others.
template <class Acc>
__device__ bool arrive_last(Acc sum, Acc* partial, Flags* flags) {
  bool last = false;
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = sum;
    ::cuda::atomic_ref<unsigned, ::cuda::thread_scope_device> arrivals(flags->sum_arrivals);
    last = arrivals.fetch_add(1, ::cuda::memory_order_acq_rel) == gridDim.x - 1;
    if (last) arrivals.store(0, ::cuda::memory_order_relaxed);
  }
  return __syncthreads_or(last);
}

template <class In, class Out, class Acc>
__global__ __launch_bounds__(threads) void sum_kernel(SumProblem<In, Out> p, Acc* partial,
                                                      Flags* flags) {
  __shared__ Acc warp_sums[warps];
  Acc sum = chunk_sum(p.x, blockIdx.x, warp_sums);
  if (gridDim.x > 1 && !arrive_last(sum, partial, flags)) return;

  // In place: chunk c's sum lands on an element that has been read.
  for (Index count = gridDim.x; count > 1; count = ceil_div(count, chunk_size<Acc>)) {
    for (Index chunk = 0; chunk * chunk_size<Acc> < count; ++chunk) {
      sum = chunk_sum(row_major<const Acc>(partial, count), chunk, warp_sums);
      if (threadIdx.x == 0) partial[chunk] = sum;
      __syncthreads();
    }
  }
  if (threadIdx.x == 0) *p.result = convert<Out>(sum);
}

}  // namespace

template <class In, class Out>
cudaError_t enqueue_sum(const SumProblem<In, Out>& problem, const Queue& queue) {
  using Acc = Accumulator<Out>;
  const Index chunks = std::max<Index>(1, ceil_div(problem.x.size(), chunk_size<In>));
  std::shared_ptr<void> partial;
  std::shared_ptr<void> flags;
  if (chunks > 1) {
    KILN_TRY(borrow(queue.stream, queue.workspace, Workspace::Part::scratch, chunks * sizeof(Acc),
                    partial));
    KILN_TRY(borrow(queue.stream, queue.workspace, Workspace::Part::flags, sizeof(Flags), flags));
  }
  return start(sum_kernel<In, Out, Acc>, {chunks, threads}, queue.stream, problem,
               static_cast<Acc*>(partial.get()), static_cast<Flags*>(flags.get()));
}

#define KILN_INSTANTIATE(In, Out) \
  template cudaError_t enqueue_sum(const SumProblem<In, Out>&, const Queue&);
KILN_FOR_EACH_SUMMAND(KILN_INSTANTIATE)

}  // namespace kiln::cuda
