// The steps of the complex operations that are induced from real ones. One kernel, with a thread
// for each entry, runs all their copies.

#include <kiln/ops/inverse/complex.hpp>
#include <kiln/ops/segmented/complex.hpp>
#include <kiln/ops/solve/complex.hpp>
#include <kiln/ops/sum/complex.hpp>
#include <kiln/ops/syrk/complex.hpp>
#include <kiln/ops/update/complex.hpp>

#include "blocks/divisor.hpp"
#include "induced/products.hpp"
#include "induced/rows.hpp"
#include "runtime/kernel.cuh"

namespace kiln::cuda {
namespace {

using induced::Entries;

constexpr int threads = 128;

// Where a launch's box of entries starts.
struct Corner {
  Index slow, mid, fast;
};

template <class Body>
__global__ __launch_bounds__(threads, 1) void entries_kernel(const __grid_constant__ Body body,
                                                             Entries entries, Corner first,
                                                             int count, Divisor fastest,
                                                             Divisor middle) {
  int fast = blockIdx.x * threads + threadIdx.x;
  if (fast >= count) return;
  int mid = fastest.divide(fast);
  const int slow = middle.divide(mid);
  entries.visit(body, first.slow + slow, first.mid + mid, first.fast + fast);
}

// After a failure it starts nothing more.
struct Machine {
  static constexpr induced::Limits limits = induced::gpu_limits;
  static constexpr bool has_own_kernels = true;
  static constexpr Index most_entries = INT_MAX - threads;

  Queue queue;
  Plan verdict = Plan::accept();
  cudaError_t error = cudaSuccess;

  template <class Problem>
  auto select(const Problem& problem) const {
    return table<ops::OperationOf<Problem>>().select(problem, queue.device);
  }

  template <class Problem>
  std::size_t workspace_bytes(const Problem& problem) {
    const auto chosen = select(problem);
    if (!chosen) verdict = Plan::decline(chosen.reason);
    return chosen.plan.workspace_bytes();
  }

  template <class Problem>
  void run(const Problem& problem) {
    const auto chosen = select(problem);
    if (error == cudaSuccess)
      error = chosen ? chosen.row->launch(problem, chosen.plan, queue) : cudaErrorNotSupported;
  }

  template <class T>
  bool takes(const induced::Product<T>& p) const {
    return suits_fragments(p, queue.device);
  }

  template <class T>
  void run_own(const induced::Product<T>& p) {
    if (error == cudaSuccess) error = multiply_fragments(p, queue.stream);
  }

  template <class Body>
  void for_each(const char* /*label*/, const Entries& entries, const Body& body) {
    const Index planes = entries.size() / entries.fastest() / entries.middle();
    const auto in_blocks = [](Index length, Index inside, const auto& use) {
      induced::for_each_block(length, most_entries / inside, 1, use);
    };
    in_blocks(entries.fastest(), 1, [&](Index fast, Index length) {
      in_blocks(entries.middle(), length, [&](Index mid, Index lines) {
        in_blocks(planes, lines * length, [&](Index slow, Index taken) {
          const Index count = taken * lines * length;
          if (error != cudaSuccess) return;
          error = start(entries_kernel<Body>, {ceil_div(count, threads), threads}, queue.stream,
                        body, entries, Corner{slow, mid, fast}, static_cast<int>(count),
                        Divisor(static_cast<int>(length)), Divisor(static_cast<int>(lines)));
        });
      });
    });
  }
};

}  // namespace

template <class Op>
Plan Induced<Op>::plan(Any<ops::Complex<Op>> problem, const Device& device) {
  Machine machine{{nullptr, nullptr, device}};
  const auto tally = problem.visit([&](const auto& p) { return induced::tally_of(machine, p); });
  return machine.verdict ? Plan::accept(tally.own + tally.calls, tally) : machine.verdict;
}

template <class Op>
cudaError_t Induced<Op>::launch(Any<ops::Complex<Op>> problem, const Plan& plan,
                                const Queue& queue) {
  std::shared_ptr<void> memory;
  const auto tally = plan.parameters<induced::Tally>();
  if (tally.grows && queue.workspace != nullptr)
    KILN_TRY(borrow(plan.taking(tally.calls), queue, memory));
  KILN_TRY(borrow(plan.taking(tally.own), queue, memory, Workspace::Part::induced));
  Machine machine{queue};
  problem.visit([&](const auto& p) { induced::run_in(machine, memory.get(), p); });
  return machine.error;
}

template struct Induced<ops::Solve>;
template struct Induced<ops::Inverse>;
template struct Induced<ops::Update>;
template struct Induced<ops::Trsm>;
template struct Induced<ops::Trmm>;
template struct Induced<ops::Syrk>;
template struct Induced<ops::Gemm>;
template struct Induced<ops::BatchedGemm>;
template struct Induced<ops::Sum>;
template struct Induced<ops::Scan>;
template struct Induced<ops::SegmentedSum>;
template struct Induced<ops::SegmentedScan>;
template struct Induced<ops::Dot>;

}  // namespace kiln::cuda
