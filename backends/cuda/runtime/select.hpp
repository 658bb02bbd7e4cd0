#pragma once

#include <climits>
#include <kiln/cuda/runtime.hpp>

namespace kiln::cuda {

inline constexpr Index max_blocks = INT_MAX;

constexpr Choice decline(std::string_view reason) { return {{}, reason}; }

// Kernels outside an architecture's namespace are built for 8.0 with PTX, so they run on anything
// later.
constexpr bool runs_generic_kernels(const Device& device) { return device.capability >= 80; }

inline constexpr Choice too_old = decline("the kernels need compute capability 8.0 or later");
inline constexpr Choice too_large = decline("the problem is too large for one grid");

}  // namespace kiln::cuda
