#pragma once

#include "gemm/plan.hpp"

namespace kiln::cuda {

// The tiling with the lowest estimated time for one pass of the plan.
Tiling cheapest_tiling(const GemmShape& shape, const GemmPlan& plan, int multiprocessors);

}  // namespace kiln::cuda
