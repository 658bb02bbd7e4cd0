#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdint>

#include "runtime/table.hpp"

namespace kiln::cuda {

// Looked up at run time, so that a program links and starts on a machine with no driver. Null if
// the driver lacks it.
template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 13000
  cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault);
#else
  cudaGetDriverEntryPoint(name, &function, cudaEnableDefault);
#endif
  return reinterpret_cast<Function*>(function);
}

// The number of this thread's context, which no other ever has, not even after a reset.
inline cudaError_t current_context(std::uint64_t& number) {
  static auto* const identify = driver_function<decltype(cuCtxGetId)>("cuCtxGetId");
  static auto* const find = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  unsigned long long id = 0;
  const auto has_context = [&] {
    CUcontext context = nullptr;  // A sanitizer would report a call without one.
    return find != nullptr && identify != nullptr && find(&context) == CUDA_SUCCESS &&
           context != nullptr && identify(context, &id) == CUDA_SUCCESS;
  };
  if (!has_context()) {
    // A new thread has none yet, and nor has a device that was just reset.
    int device = 0;
    KILN_TRY(cudaGetDevice(&device));
    KILN_TRY(cudaSetDevice(device));
    if (!has_context()) return cudaErrorDeviceUninitialized;
  }
  number = id;
  return cudaSuccess;
}

// While a stream is captured in global mode, CUDA refuses allocations and waits on every thread,
// and ends the capture. This lifts that for a scope whose calls have nothing to do with the
// capture.
class RelaxedCapture {
 public:
  RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace kiln::cuda
