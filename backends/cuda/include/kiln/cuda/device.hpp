#pragma once

// What the CUDA backend's tables know of a device, and where their kernels are queued.

#include <cuda_runtime_api.h>

#include <kiln/base/problems.hpp>
#include <kiln/dispatch/table.hpp>
#include <kiln/workspace.hpp>

namespace kiln::cuda {

/// A kernel that has failed `self_check`, in a list that only grows.
struct Retirement {
  std::string_view kernel;
  const Retirement* earlier;
};

/// All that a plan knows of a device.
struct Device {
  /// 90 for compute capability 9.0. If the library is built without a device's own kernels, 9.0
  /// and 10.0 count as 8.0, 10.3 as 8.7, and 12.x as 8.9. One with no code at all counts as 7.5.
  int capability = 0;
  int multiprocessors = 0;
  std::uint64_t retired = 0;  ///< For the kernels that have a `KernelId`, their bits.
  const Retirement* retirements = nullptr;
  bool is_checked = false;  ///< Whether `self_check` has run to its end on it.
};

cudaError_t current_device(Device& device);

/// Empty for a kernel that is in service.
std::string_view why_retired(const Device& device, std::string_view kernel);
/// For a kernel that serves only after `self_check`. Empty from then on.
std::string_view why_unchecked(const Device& device, std::string_view kernel);

/// Device memory for work queued on `stream` while `memory` lives. It comes from the workspace, or,
/// without one, from the stream-ordered allocator, if the device has that.
cudaError_t borrow(cudaStream_t stream, Workspace* workspace, Workspace::Part part,
                   std::size_t bytes, std::shared_ptr<void>& memory);

/// Where a kernel is queued.
struct Queue {
  using Result = cudaError_t;

  cudaStream_t stream = nullptr;
  Workspace* workspace = nullptr;
  Device device;
};

template <class Op>
using Table = dispatch::Table<Op, Queue>;

/// Each operation's table.cpp defines its own.
template <class Op>
Table<Op> table();

}  // namespace kiln::cuda
