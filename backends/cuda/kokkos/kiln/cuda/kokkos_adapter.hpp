#pragma once

// Turns a Kokkos::Cuda instance into its device and stream, and a failure into an exception.

#include <Kokkos_Core.hpp>
#include <kiln/cuda/cuda.hpp>
#include <kiln/options.hpp>

namespace kiln::detail::device {

inline void throw_if_failed(cudaError_t error, const char* doing) {
  if (error != cudaSuccess) {
    throw std::runtime_error(std::string("kiln: ") + doing + ": " + cudaGetErrorString(error));
  }
}

// Makes the instance's device current for a scope.
class OnDevice {
 public:
  explicit OnDevice(const Kokkos::Cuda& exec) : wanted_(exec.cuda_device()) {
    throw_if_failed(cudaGetDevice(&previous_), "finding the current device");
    if (previous_ != wanted_) throw_if_failed(cudaSetDevice(wanted_), "selecting the device");
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() {
    if (previous_ != wanted_) cudaSetDevice(previous_);
  }

 private:
  int wanted_;
  int previous_ = 0;
};

inline kiln::cuda::Device facts_of(const Kokkos::Cuda& exec) {
  const OnDevice scope(exec);
  kiln::cuda::Device facts;
  throw_if_failed(kiln::cuda::current_device(facts), "reading the device's properties");
  return facts;
}

template <class Problem>
Kernel offer(const Kokkos::Cuda& exec, const Problem& problem) {
  const kiln::cuda::Choice choice = kiln::cuda::choose(problem, facts_of(exec));
  return {choice.kernel, choice.reason};
}

template <class Problem>
std::size_t workspace_bytes(const Kokkos::Cuda& exec, const Problem& problem) {
  return kiln::cuda::workspace_bytes(problem, facts_of(exec));
}

template <class Problem>
bool launch(const Kokkos::Cuda& exec, const Problem& problem, Workspace* workspace) {
  const OnDevice scope(exec);
  const kiln::cuda::Status status = kiln::cuda::launch(problem, exec.cuda_stream(), workspace);
  if (status.code == kiln::cuda::Status::failed) throw std::runtime_error(status.message);
  return status.code == kiln::cuda::Status::launched;
}

inline SelfCheckReport self_check(const Kokkos::Cuda& exec) {
  const OnDevice scope(exec);
  SelfCheckReport report;
  const kiln::cuda::Status status = kiln::cuda::self_check(exec.cuda_stream(), report);
  if (status.code == kiln::cuda::Status::failed) throw std::runtime_error(status.message);
  return report;
}

inline std::shared_ptr<void> borrow(const Kokkos::Cuda& exec, Workspace* workspace,
                                    Workspace::Part part, std::size_t bytes) {
  const OnDevice scope(exec);
  std::shared_ptr<void> memory;
  throw_if_failed(kiln::cuda::borrow(exec.cuda_stream(), workspace, part, bytes, memory),
                  "allocating scratch memory");
  return memory;
}

}  // namespace kiln::detail::device
