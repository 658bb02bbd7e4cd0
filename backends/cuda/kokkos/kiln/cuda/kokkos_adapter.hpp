#pragma once

// The CUDA backend as the dispatcher sees it. This turns a Kokkos::Cuda instance into its device
// and stream, and a failure into an exception.

#include <Kokkos_Core.hpp>
#include <kiln/cuda/interface.hpp>
#include <kiln/cuda/on_device.hpp>
#include <kiln/options.hpp>

namespace kiln::cuda {

class Backend {
 public:
  using Queue = cuda::Queue;

  static constexpr bool serves = true;
  static constexpr bool is_portable = false;
  static constexpr bool is_generic = false;

  Queue queue;

  Backend(const Kokkos::Cuda& exec, const Options& options)
      : queue{exec.cuda_stream(), options.workspace, {}}, scope_(exec.cuda_device()) {
    throw_if_failed(current_device(queue.device), "reading the device's properties");
  }

  template <class Op>
  static Table<Op> table() {
    return cuda::table<Op>();
  }

  template <class Selection>
  static void require(cudaError_t error, const Selection& chosen) {
    if (error != cudaSuccess)
      throw std::runtime_error(std::string(chosen.name()) + ": " + cudaGetErrorString(error));
  }

  static SelfCheckReport self_check(const Kokkos::Cuda& exec) {
    const OnDevice scope(exec.cuda_device());
    SelfCheckReport report;
    const Status status = cuda::self_check(exec.cuda_stream(), report);
    if (status.code == Status::failed) throw std::runtime_error(status.message);
    return report;
  }

  static std::shared_ptr<void> borrow(const Kokkos::Cuda& exec, Workspace* workspace,
                                      Workspace::Part part, std::size_t bytes) {
    const OnDevice scope(exec.cuda_device());
    std::shared_ptr<void> memory;
    throw_if_failed(cuda::borrow(exec.cuda_stream(), workspace, part, bytes, memory),
                    "allocating scratch memory");
    return memory;
  }

 private:
  OnDevice scope_;
};

}  // namespace kiln::cuda
