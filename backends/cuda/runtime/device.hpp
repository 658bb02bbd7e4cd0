#pragma once

// Where the facts in a `Device` come from.

#include <atomic>
#include <kiln/cuda/runtime.hpp>

namespace kiln::cuda {

cudaError_t read_capability(int ordinal, int& capability);

// `Device::retired`, for the life of the process.
std::atomic<std::uint64_t>& retired_on(int ordinal);

}  // namespace kiln::cuda
