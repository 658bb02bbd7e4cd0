#pragma once

// A kernel's attributes in the current context. The first of these calls loads it there.

#include <cuda_runtime_api.h>

namespace kiln::cuda {

// Code that was compiled for 8.0 does not wait in `ptx::grid_dependency_sync`, whichever device it
// runs on.
cudaError_t load_kernel(const void* kernel, bool& takes_turns);

cudaError_t allow_shared_bytes(const void* kernel, int bytes);

}  // namespace kiln::cuda
