#pragma once

// What the plain CUDA interface of every operation shares.

#include <cuda_runtime_api.h>

#include <kiln/base/checks.hpp>
#include <kiln/workspace.hpp>
#include <string>

namespace kiln::cuda {

/// The kernels that `self_check` tries, and can retire. Each stands for all of its configurations.
enum class KernelId {
  sum,
  scan,
  gemv_8_byte,
  gemv_16_byte,
  cholesky_registers,
  cholesky_one_tile,
  cholesky_blocked,
  sm90_cholesky_tiles,
  sm90_cholesky_fast_tiles,
  sm90_gemm,
  sm100_sum,
  sm100_scan,
  sm100_gemv_8_byte,
  sm100_gemv_16_byte,
  sm100_gemv_32_byte,
  sm100_cholesky_tiles,
  sm100_cholesky_fast_tiles,
  sm100_gemm,
  solve_staged,
  solve_tiles,
  logdet,
  sm90_update_tiles,
  sm100_update_tiles,
};

inline constexpr int kernel_count = static_cast<int>(KernelId::sm100_update_tiles) + 1;

constexpr std::uint64_t bit_of(KernelId kernel) {
  return std::uint64_t{1} << static_cast<int>(kernel);
}

/// All that a selector knows of a device.
struct Device {
  int capability = 0;  ///< 90 for compute capability 9.0.
  int multiprocessors = 0;
  std::uint64_t retired = 0;  ///< The bits of the kernels that have failed `self_check` on it.
};

cudaError_t current_device(Device& device);

/// A selector's answer: a kernel, or the reason why there is none. A kernel that stands in for a
/// retired one has a reason too.
struct Choice {
  std::string_view kernel;
  std::string_view reason;
  int variant = 0;  ///< Which configuration of the kernel, in the operation's own numbering.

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

/// Device memory for work queued on `stream` while `memory` lives. It comes from the workspace, or,
/// without one, from the stream-ordered allocator, if the device has that.
cudaError_t borrow(cudaStream_t stream, Workspace* workspace, Workspace::Part part,
                   std::size_t bytes, std::shared_ptr<void>& memory);

/// Where a kernel is queued.
struct Queue {
  cudaStream_t stream = nullptr;
  Workspace* workspace = nullptr;
  Device device;
};

/// Checks the problem, chooses a kernel and queues it on `stream`, which belongs to the current
/// device. Each operation's header supplies the `choose` and `enqueue` for its problem.
template <class Problem>
[[nodiscard]] Status launch(const Problem& problem, cudaStream_t stream,
                            Workspace* workspace = nullptr) {
  try {
    detail::check(problem);
  } catch (const std::invalid_argument& fault) {
    return {Status::failed, cudaErrorInvalidValue, fault.what()};
  }
  Queue queue{stream, workspace, {}};
  if (const cudaError_t error = current_device(queue.device)) {
    return {Status::failed, error, std::string("kiln::cuda: ") + cudaGetErrorString(error)};
  }
  const Choice choice = choose(problem, queue.device);
  if (!choice) return {Status::unsupported, cudaSuccess, std::string(choice.reason)};
  if (const cudaError_t error = enqueue(problem, choice, queue)) {
    return {Status::failed, error, std::string(choice.kernel) + ": " + cudaGetErrorString(error)};
  }
  return {};
}

}  // namespace kiln::cuda
