#pragma once

// The solve kernels. Both take the lower triangle, and a batch that is not empty.

#include <kiln/cuda/shapes.hpp>

#include "runtime/table.hpp"

namespace kiln::cuda {

inline constexpr int smallest_staged = 8;
inline constexpr int largest_staged = 128;

Launcher<ops::Solve> solve_staged;

Plan plan_chains(const SolveShape& shape, const Device& device);
Launcher<ops::Solve> solve_tiles;

}  // namespace kiln::cuda
