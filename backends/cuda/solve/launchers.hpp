#pragma once

// The kernel that runs both sweeps of a small solve. Other solves are two calls of trsm's.

#include <kiln/cuda/shapes.hpp>

#include "runtime/table.hpp"

namespace kiln::cuda {

inline constexpr int smallest_staged = 8;
inline constexpr int largest_staged = 128;

Launcher<ops::Solve> solve_staged;

}  // namespace kiln::cuda
