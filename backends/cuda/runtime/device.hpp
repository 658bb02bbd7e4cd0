#pragma once

// Where the facts in a `Device` come from.

#include <atomic>
#include <kiln/cuda/device.hpp>
#include <vector>

namespace kiln::cuda {

cudaError_t read_capability(int ordinal, int& capability);

// What the self-check has found of a device, for the life of the process.
struct Findings {
  std::atomic<const Retirement*> retirements{};
  std::atomic<bool> is_checked{};  // Set after the retirements.
};
Findings& findings_on(int ordinal);

// The entries of KILN_RETIRE, which is read once.
const std::vector<std::string>& names_to_retire();

// Whether this is the row's name, or one that a query gives for a tiling of it.
bool names_row(std::string_view name, std::string_view row);

// `kernel` is a row's name.
void retire(int ordinal, std::string_view kernel);

// A row's bit of `Device::retired`, or 0 if it has no `KernelId`.
std::uint64_t released_bit(std::string_view kernel);

}  // namespace kiln::cuda
