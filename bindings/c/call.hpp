#pragma once

// One call from C: where it runs, and how its exceptions become a status.

#include "c/arguments.hpp"
#include "common/hosts.hpp"

#ifdef KILN_C_HAS_CUDA
#include <kiln/cuda/interface.hpp>
#endif

struct kiln_workspace : kiln::Workspace {};

struct kiln_mixed_batch {
  std::vector<kiln::MixedMember> members;
  kiln::Workspace device_memory;
  int device = -1;  // For a host.
  kiln::MixedOrders orders;
};

namespace kiln::bindings {

class Call : public Arguments {
 public:
  Call(const char* function, const kiln_options* given);

  const kiln_options& given() const { return given_; }
  const Options& options() const { return options_; }
  bool is_on_cuda() const { return given_.place == KILN_CUDA; }
  // The current one, or -1 on a host.
  int device() const;

  // A call that does not ask for it refuses one.
  MixedOrders mixed();

  // Calls `use(exec)`. Where Kokkos has no CUDA, a stream is refused for this reason.
  template <class Use>
  void with_instance([[maybe_unused]] std::string_view reason, const Use& use) const {
    require_settled();
    if (given_.place == KILN_OPENMP || (!is_on_cuda() && is_in_parallel_region()))
      return use(OpenMpThreads{});
#ifndef KILN_HAS_CUDA
    if (is_on_cuda()) refuse_stream(reason);
#endif
    start_kokkos();
#ifdef KILN_HAS_CUDA
    if (is_on_cuda()) return use(Kokkos::Cuda(stream()));
#endif
    use(Kokkos::DefaultHostExecutionSpace{});
  }

  // A stream gets the hand-written kernels directly, since making an instance for it takes long.
  template <class Problem>
  void run(const Problem& problem) const {
    run_canonical(detail::canonical(problem));
  }

  template <class Op>
  void run_on_instance(dispatch::Any<Op> problem, std::string_view reason) const {
    with_instance(reason, [&](const auto& exec) {
      const auto dispatcher = dispatch::dispatcher<Op, std::decay_t<decltype(exec)>>();
      if (given_.query == nullptr) {
        dispatcher.run(exec, problem, options_);
      } else {
        answer(dispatcher.query(exec, problem, options_));
      }
    });
  }

  void answer(const dispatch::Answer& found) const;

#ifdef KILN_C_HAS_CUDA
  cudaStream_t stream() const { return static_cast<cudaStream_t>(given_.stream); }
  void require_cuda(cudaError_t error, std::string_view doing) const;
#endif

 private:
  template <class Problem, class Op = ops::OperationOf<Problem>>
  void run_canonical(const Problem& problem) const {
    if (!is_on_cuda()) return run_on_instance<Op>(problem, {});
    Op::check(problem);
    run_on_stream<Op>(problem);
  }

  template <class Op>
  void run_on_stream([[maybe_unused]] dispatch::Any<Op> problem) const {
#ifdef KILN_C_HAS_CUDA
    require_settled();
    cuda::Queue queue{stream(), options_.workspace, {}};
    require_cuda(cuda::current_device(queue.device), "finding the device");
    const auto chosen = cuda::table<Op>().select(problem, queue.device);
    if (!chosen && writes()) return run_on_instance<Op>(problem, chosen.reason);
    if (given_.query != nullptr)
      return answer({{chosen.name(), {}}, chosen.plan.workspace_bytes()});
    if (chosen) require_cuda(chosen.row->launch(problem, chosen.plan, queue), chosen.row->name);
#endif
  }

  void require_settled() const {
    require(given_.mixed == nullptr || is_mixed_, "it takes no mixed batch");
  }
  [[noreturn]] void refuse_stream(std::string_view reason) const;

  kiln_options given_{};
  Options options_;
  bool is_mixed_ = false;
};

// Of the exception that is being handled. It also keeps its message.
kiln_status status_of_exception() noexcept;

// Calls `body(call)`.
template <class Body>
kiln_status guarded(const char* function, const kiln_options* options, const Body& body) noexcept {
  try {
    Call call(function, options);
    body(call);
    return KILN_SUCCESS;
  } catch (...) {
    return status_of_exception();
  }
}

}  // namespace kiln::bindings
