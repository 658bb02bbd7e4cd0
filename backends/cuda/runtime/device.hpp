#pragma once

// Where the facts in a `Device` come from.

#include <atomic>
#include <kiln/cuda/device.hpp>

namespace kiln::cuda {

cudaError_t read_capability(int ordinal, int& capability);

// `Device::retirements`, for the life of the process.
std::atomic<const Retirement*>& retirements_on(int ordinal);

// `kernel` is a row's name.
void retire(int ordinal, std::string_view kernel);

// A row's bit of `Device::retired`, or 0 if it has no `KernelId`.
std::uint64_t released_bit(std::string_view kernel);

}  // namespace kiln::cuda
