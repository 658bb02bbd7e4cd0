#pragma once

// cuSOLVER's factor, which the accuracy rule refers to on a GPU.

#include <cusolverDn.h>

#include <kiln/base/strided.hpp>
#include <vector>

#include "support/cuda_check.hpp"

namespace kiln::perf {

// In place, on the lower triangle of a column-major matrix. It waits for the device.
template <class T>
void factor_by_cusolver(T* a, Index n, int* info) {
  constexpr cudaDataType type = std::is_same_v<T, float> ? CUDA_R_32F : CUDA_R_64F;
  const auto check = [](cusolverStatus_t status) {
    if (status != CUSOLVER_STATUS_SUCCESS)
      throw std::runtime_error("cuSOLVER: status " + std::to_string(status));
  };
  cusolverDnHandle_t handle = nullptr;
  check(cusolverDnCreate(&handle));
  const std::shared_ptr<cusolverDnContext> owner(handle, cusolverDnDestroy);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXpotrf_bufferSize(handle, nullptr, CUBLAS_FILL_MODE_LOWER, n, type, a, n, type,
                                    &device_bytes, &host_bytes));
  const std::shared_ptr<void> device = support::allocate_on_gpu(device_bytes);
  std::vector<char> host(host_bytes);
  check(cusolverDnXpotrf(handle, nullptr, CUBLAS_FILL_MODE_LOWER, n, type, a, n, type, device.get(),
                         device_bytes, host.data(), host_bytes, info));
  support::check_cuda(cudaDeviceSynchronize());
}

}  // namespace kiln::perf
