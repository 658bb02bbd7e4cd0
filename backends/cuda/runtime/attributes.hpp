#pragma once

// A kernel's attributes on the current device.

#include <cuda_runtime_api.h>

namespace kiln::cuda {

// Code that was compiled for 8.0 does not wait in `ptx::take_turn`, whichever device it runs on.
cudaError_t can_take_turns(const void* kernel, bool& can);

cudaError_t allow_shared_bytes(const void* kernel, int bytes);

}  // namespace kiln::cuda
