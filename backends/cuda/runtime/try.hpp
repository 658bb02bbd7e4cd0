#pragma once

#include <cuda_runtime_api.h>

// Passes a CUDA error up to the caller.
#define KILN_TRY(...)                                            \
  do {                                                           \
    if (const cudaError_t error_ = (__VA_ARGS__)) return error_; \
  } while (false)
