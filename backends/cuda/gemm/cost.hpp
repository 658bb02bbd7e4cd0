#pragma once

// Each architecture's estimate of which tiling is fastest, among those that the plan allows.

#include "gemm/plan.hpp"

namespace kiln::cuda {
namespace sm90 {
Tiling cheapest_tiling(const GemmShape& shape, const GemmPlan& plan, int multiprocessors);
}
namespace sm100 {
Tiling cheapest_tiling(const GemmShape& shape, const GemmPlan& plan, int multiprocessors);
}
}  // namespace kiln::cuda
