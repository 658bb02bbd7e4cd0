// Sets the model up, and has the library take an H100 for a Blackwell card.

#include <mutex>
#include <vector>

#include "model/state.hpp"
#include "runtime/device.hpp"
#include "support/cuda_check.hpp"

namespace kiln::model {
namespace {

using support::check_cuda;

Settings current{};

std::vector<cudaError_t (*)(const Settings&)>& kernel_files() {
  static std::vector<cudaError_t (*)(const Settings&)> files;
  return files;
}

}  // namespace

bool add_kernel_file(cudaError_t (*upload)(const Settings&)) {
  kernel_files().push_back(upload);
  return true;
}

bool can_run() {
  int ordinal = 0;
  int major = 0;
  return cudaGetDevice(&ordinal) == cudaSuccess &&
         cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal) ==
             cudaSuccess &&
         major == 9;
}

void plant(Fault fault) {
  if (current.card == nullptr) {
    check_cuda(cudaMalloc(reinterpret_cast<void**>(&current.card), sizeof(Card)));
    check_cuda(cudaMemset(current.card, 0, sizeof(Card)));
    check_cuda(cudaMallocHost(reinterpret_cast<void**>(&current.complaint), sizeof(Complaint)));
    *current.complaint = {};
  }
  current.fault = fault;
  check_cuda(cudaDeviceSynchronize());
  for (const auto upload : kernel_files()) check_cuda(upload(current));
  check_cuda(cudaDeviceSynchronize());
}

std::string broken_rule() {
  if (current.card == nullptr) return {};
  Card::Status status{};
  cudaError_t error = cudaDeviceSynchronize();
  if (error == cudaSuccess)
    error = cudaMemcpy(&status, current.card, sizeof(status), cudaMemcpyDeviceToHost);
  if (const Complaint& complaint = *current.complaint; complaint.rule[0] != 0) {
    return std::string(complaint.rule) + " (block " + std::to_string(complaint.block) +
           ", thread " + std::to_string(complaint.thread) + ")";
  }
  if (error != cudaSuccess) return cudaGetErrorString(error);
  for (const auto holder : status.holder) {
    if (holder != 0) return "tensor memory was never freed";
  }
  return {};
}

}  // namespace kiln::model

// In place of the library's. Every launch comes after a call of this.
cudaError_t kiln::cuda::read_capability(int ordinal, int& capability) {
  if (!model::can_run()) return cudaErrorNoDevice;
  static std::once_flag once;
  std::call_once(once, [&] {
    if (model::current.card == nullptr) model::plant(model::first_fault);
    findings_on(ordinal).is_checked = true;  // So that every case may reach the paired kernels.
  });
  capability = 100;
  return cudaSuccess;
}
