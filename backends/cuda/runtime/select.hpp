#pragma once

#include <climits>
#include <initializer_list>
#include <kiln/cuda/runtime.hpp>

namespace kiln::cuda {

inline constexpr Index max_blocks = INT_MAX;

// Of a block, on compute capabilities 9.0 and 10.0.
inline constexpr int most_shared_bytes = 227 * 1024;

constexpr Choice decline(std::string_view reason) { return {{}, reason}; }

// Kernels outside an architecture's namespace are built for 8.0 with PTX, so they run on anything
// later.
constexpr bool runs_generic_kernels(const Device& device) { return device.capability >= 80; }

std::string_view name_of(KernelId kernel);

struct Candidate {
  KernelId kernel;
  bool suits = true;
  int variant = 0;
};

// The first that suits the call and is not retired. At least one must suit it.
Choice first_in_service(const Device& device, std::initializer_list<Candidate> candidates);

inline constexpr Choice too_old = decline("the kernels need compute capability 8.0 or later");
inline constexpr Choice too_large = decline("the problem is too large for one grid");

}  // namespace kiln::cuda
