#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

namespace kiln::cuda {

// Looked up at run time, so that a program links and starts on a machine with no driver. Null if
// the driver lacks it.
template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault);
  return reinterpret_cast<Function*>(function);
}

}  // namespace kiln::cuda
