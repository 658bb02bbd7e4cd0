#pragma once

// The Kokkos-free interface: `kiln::cuda::launch(problem, stream)`.

#include <kiln/base/self_check_report.hpp>
#include <kiln/cuda/device.hpp>

namespace kiln::cuda {

/// The kernel for a problem, or the reason why there is none. A kernel that stands in for a retired
/// one has a reason too.
struct Choice {
  std::string_view kernel;
  std::string_view reason;
  int variant = 0;  ///< For `enqueue`, in compatibility.hpp.

  explicit operator bool() const { return reason.empty() || !kernel.empty(); }
};

struct Status {
  enum Code {
    launched,
    unsupported,  ///< No kernel takes the problem; nothing was written.
    failed,       ///< Bad arguments (cudaErrorInvalidValue; nothing was written), or a CUDA error.
  };
  Code code = launched;
  cudaError_t error = cudaSuccess;
  std::string message;
};

template <class Problem>
constexpr auto operation_of() {
  using Op = ops::OperationOf<Problem>;
  static_assert(!std::is_void_v<Op>,
                "kiln::cuda: no kernel is built for the element types of this problem; its "
                "operation in kiln/ops/ lists those that it takes");
  return Op();
}

int variant_of(std::string_view row, const dispatch::Plan& plan);

/// Names the kernel that `launch` would run on this device. It needs no GPU.
template <class Problem>
Choice choose(const Problem& problem, const Device& device) {
  const auto chosen =
      table<decltype(operation_of<Problem>())>().select(detail::canonical(problem), device);
  return {chosen.name(), chosen.reason, chosen ? variant_of(chosen.row->name, chosen.plan) : 0};
}

/// What `launch` would take from its workspace.
template <class Problem>
std::size_t workspace_bytes(const Problem& problem, const Device& device) {
  const auto chosen =
      table<decltype(operation_of<Problem>())>().select(detail::canonical(problem), device);
  return chosen.plan.workspace_bytes();
}

/// Checks the problem, chooses a kernel and queues it on `stream`, which belongs to the current
/// device.
template <class Problem>
[[nodiscard]] Status launch(const Problem& given, cudaStream_t stream,
                            Workspace* workspace = nullptr) {
  using Op = decltype(operation_of<Problem>());
  const auto problem = detail::canonical(given);
  try {
    Op::check(problem);
  } catch (const std::invalid_argument& fault) {
    return {Status::failed, cudaErrorInvalidValue, fault.what()};
  }
  Queue queue{stream, workspace, {}};
  if (const cudaError_t error = current_device(queue.device)) {
    return {Status::failed, error, std::string("kiln::cuda: ") + cudaGetErrorString(error)};
  }
  const auto chosen = table<Op>().select(problem, queue.device);
  if (!chosen) return {Status::unsupported, cudaSuccess, std::string(chosen.reason)};
  if (const cudaError_t error = chosen.row->launch(problem, chosen.plan, queue)) {
    return {Status::failed, error, std::string(chosen.name()) + ": " + cudaGetErrorString(error)};
  }
  return {};
}

/// Runs known answers through every kernel for the current device, on `stream`, and waits for it.
/// A kernel that answers wrongly, cannot start or has no known answer is retired; that is in the
/// report, and is no failure. Blackwell's paired kernels serve from then on. The status is `failed`
/// if a kernel traps, if memory runs out, if the stream is being captured, or if KILN_RETIRE has a
/// name that no kernel has.
[[nodiscard]] Status self_check(cudaStream_t stream, SelfCheckReport& report);

}  // namespace kiln::cuda
