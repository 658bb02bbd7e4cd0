// The steps of ops/segmented/steps.hpp, a launch each. A warp takes a node. Of the edges it takes
// a few: its lanes finish the short segments alone, and it then takes the others in turn.

#include "ptx/dependent_launch.cuh"
#include "segmented/kernels.hpp"
#include "segmented/warp_worker.cuh"

namespace kiln::cuda::segmented {
namespace {

constexpr int pass_threads = 128;
constexpr int lane_terms = 32;

__device__ Index thread_number() { return Index{blockIdx.x} * pass_threads + threadIdx.x; }

template <class Acc>
__global__ __launch_bounds__(pass_threads) void owners_kernel(
    const __grid_constant__ detail::Forest<Acc> forest) {
  ptx::grid_dependency_sync();
  if (thread_number() < forest.owners()) forest.find_owner(thread_number());
}

template <class Step>
__global__ __launch_bounds__(pass_threads) void nodes_kernel(const __grid_constant__ Step step,
                                                             Index count) {
  ptx::grid_dependency_sync();
  __builtin_assume(static_cast<bool>(step.forest.cuts().offsets));
  const Index node = thread_number() / warp_size;
  if (node < count) step(WarpWorker<typename Step::Acc, (1 << node_shift) / warp_size>{}, node);
}

// Half of `lane_terms` at a time, which keeps the registers few.
template <class Acc>
struct LaneWorker {
  static constexpr int step = lane_terms / 2;

  __device__ bool leads() const { return true; }

  template <class Run>
  __device__ __forceinline__ Acc sum(const Run& terms) const {
    Acc total = 0;
#pragma unroll 1
    for (int first = 0; first < terms.size(); first += step)
      total += detail::ShortWorker<Acc, step>{}.sum(contiguous(terms), first);
    return total;
  }

  // There are no nodes, so no carry is wanted.
  template <class Run, class Out>
  __device__ __forceinline__ Acc scan(const Run& terms, Acc carry,
                                      const detail::Prefixes<Out>& out) const {
#pragma unroll 1
    for (int first = 0; first < terms.size(); first += step) {
      Acc unused = carry;
      carry += detail::ShortWorker<Acc, step>{}.scan_from(first, contiguous(terms), unused,
                                                          contiguous(out));
    }
    return carry;
  }
};

template <class Step>
__global__ __launch_bounds__(pass_threads, resident_or_on_80(0, 2)) void edges_kernel(
    const __grid_constant__ Step step, int to_a_warp) {
  using Acc = typename Step::Acc;
  ptx::grid_dependency_sync();
  const detail::Cuts& cuts = step.forest.cuts();
  __builtin_assume(static_cast<bool>(cuts.offsets));
  const Index first = thread_number() / warp_size * to_a_warp;
  const bool has_one = lane() < to_a_warp && first + lane() < cuts.count;
  const detail::Span span = has_one ? cuts.span(first + lane()) : detail::Span{};
  unsigned longer = __ballot_sync(all_lanes, span.size > lane_terms);
  if (has_one && span.size <= lane_terms) step(LaneWorker<Acc>{}, {first + lane(), span, 0});
#pragma unroll 1
  for (; longer != 0; longer &= longer - 1)
    step(WarpWorker<Acc, 4>{}, step.forest.tree(first + __ffs(longer) - 1));
}

class Passes {
 public:
  explicit Passes(cudaStream_t stream) : stream_(stream) {}

  cudaError_t error() const { return error_; }

  template <class Acc>
  void find_owners(const detail::Forest<Acc>& forest) {
    run(owners_kernel<Acc>, forest.owners(), forest);
  }

  template <class Step>
  void for_each_node(Index count, const Step& step) {
    run(nodes_kernel<Step>, count * warp_size, step, count);
  }

  // A warp gets about two nodes' worth of terms.
  template <class Step>
  void for_each_edge(const Step& step) {
    const detail::Cuts& cuts = step.forest.cuts();
    const auto to_a_warp = static_cast<int>(
        std::clamp<Index>((cuts.count << (node_shift + 1)) / (cuts.length + 1), 1, warp_size));
    run(edges_kernel<Step>, ceil_div(cuts.count, to_a_warp) * warp_size, step, to_a_warp);
  }

 private:
  template <class Kernel, class... Arguments>
  void run(Kernel kernel, Index threads, const Arguments&... arguments) {
    if (error_ != cudaSuccess) return;
    error_ = start(kernel, {ceil_div(threads, pass_threads), pass_threads, 0, true}, stream_,
                   arguments...);
  }

  cudaStream_t stream_;
  cudaError_t error_ = cudaSuccess;
};

template <class Op>
cudaError_t launch_steps(Any<Op> problem, const Plan& plan, const Queue& queue) {
  std::shared_ptr<void> memory;
  KILN_TRY(borrow(plan, queue, memory));
  Passes passes(queue.stream);
  problem.visit([&](const auto& p) {
    const auto form = detail::form_of(p);
    detail::run_steps(passes, detail::forest_of(form, node_shift, memory.get()), form);
  });
  return passes.error();
}

}  // namespace

cudaError_t launch_segment_sums(Any<ops::SegmentedSum> problem, const Plan& plan,
                                const Queue& queue) {
  return launch_steps(problem, plan, queue);
}

cudaError_t launch_segment_scans(Any<ops::SegmentedScan> problem, const Plan& plan,
                                 const Queue& queue) {
  return launch_steps(problem, plan, queue);
}

}  // namespace kiln::cuda::segmented
