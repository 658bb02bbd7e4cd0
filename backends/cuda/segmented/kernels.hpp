#pragma once

#include <kiln/ops/segmented/steps.hpp>

#include "runtime/table.hpp"

namespace kiln::cuda::segmented {

Planner<ops::SegmentedSum> plan_row_sums;
Launcher<ops::SegmentedSum> launch_row_sums, launch_segment_sums;
Planner<ops::Dot> plan_dot;
Launcher<ops::Dot> launch_dot;
Planner<ops::SegmentedScan> plan_row_scans;
Launcher<ops::SegmentedScan> launch_row_scans, launch_segment_scans;

// A node of a segment is 16 loads of a warp.
inline constexpr int node_shift = 9;

}  // namespace kiln::cuda::segmented
