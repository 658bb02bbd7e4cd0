#include "segmented/kernels.hpp"

namespace kiln::cuda {
namespace {

template <class In, class Out>
bool is_contiguous(const SegmentedSumProblem<In, Out>& p) {
  return p.x.stride[1] == 1;
}
template <class In, class Out>
bool is_contiguous(const SegmentedScanProblem<In, Out>& p) {
  return p.x.stride[1] == 1 && p.y.stride[1] == 1;
}

template <class Op>
Plan plan_segments(Any<Op> problem, const Device& /*device*/) {
  return problem.visit([](const auto& p) {
    const auto form = detail::form_of(p);
    if (!p.offsets) return Plan::accept().only_if(false);
    if (!is_contiguous(p)) return Plan::decline("the kernels for segments need contiguous vectors");
    if (std::max(form.cuts.count, form.cuts.length >> segmented::node_shift) > max_blocks)
      return too_large();
    return Plan::accept(detail::forest_of(form, segmented::node_shift).bytes());
  });
}

constexpr Row<ops::SegmentedSum> sum_rows[] = {
    {"kiln::cuda::row_sums", since<80>, segmented::plan_row_sums, segmented::launch_row_sums},
    {"kiln::cuda::segment_sums", since<80>, plan_segments, segmented::launch_segment_sums},
};

constexpr Row<ops::SegmentedScan> scan_rows[] = {
    {"kiln::cuda::row_scans", since<80>, segmented::plan_row_scans, segmented::launch_row_scans},
    {"kiln::cuda::segment_scans", since<80>, plan_segments, segmented::launch_segment_scans},
};

constexpr Row<ops::Dot> dot_rows[] = {
    {"kiln::cuda::dot", since<80>, segmented::plan_dot, segmented::launch_dot}};

}  // namespace

template <>
Table<ops::SegmentedSum> table<ops::SegmentedSum>() {
  return {sum_rows, too_old<ops::SegmentedSum>};
}

template <>
Table<ops::SegmentedScan> table<ops::SegmentedScan>() {
  return {scan_rows, too_old<ops::SegmentedScan>};
}

template <>
Table<ops::Dot> table<ops::Dot>() {
  return {dot_rows, too_old<ops::Dot>};
}

}  // namespace kiln::cuda
