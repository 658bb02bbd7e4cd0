#include <kiln/cuda/shapes.hpp>

#include "quantize/kernels.hpp"

namespace kiln::cuda {
namespace {

// The kernels count their threads or warps in an int.
template <class In>
Plan plan_input(const Strided<const In, 3>& x, Index tasks) {
  if (x.size() == 0) return Plan::decline("there is nothing to read");
  if (sizeof(In) > sizeof(float)) return Plan::decline("no kernel reads doubles");
  if (row_alignment(x) < 16 || x.extent[2] * sizeof(In) % 16 != 0)
    return Plan::decline(
        "the kernel needs contiguous rows of x, in whole aligned units of 16 bytes");
  return tasks <= INT_MAX / 2 ? Plan::accept() : too_large();
}

Plan plan_blocks(Any<ops::Quantize> problem, const Device& /*device*/) {
  return problem.visit([](const auto& p) {
    if (row_alignment(p.q.values) < nvfp4_block_bytes)
      return Plan::decline("the kernel needs contiguous rows of values, aligned to 8 bytes");
    return plan_input(p.x, p.q.batch() * detail::padded_rows(p.q) * detail::padded_blocks(p.q));
  });
}

Plan plan_search(Any<ops::FindGlobalScale> problem, const Device& /*device*/) {
  return problem.visit([](const auto& p) {
    const auto [batch, rows, k] = p.x.extent;
    const auto row_bytes = k * Index{sizeof(*p.x.data)};
    return plan_input(p.x, batch * rows * detail::ceil_div(row_bytes, quantize::searched_bytes));
  });
}

constexpr Row<ops::Quantize> quantize_rows[] = {
    {"kiln::cuda::quantize", since<80>, plan_blocks, quantize::launch_blocks}};
constexpr Row<ops::FindGlobalScale> search_rows[] = {
    {"kiln::cuda::find_global_scale", since<80>, plan_search, quantize::launch_search}};

}  // namespace

template <>
Table<ops::Quantize> table<ops::Quantize>() {
  return {quantize_rows, too_old<ops::Quantize>};
}

template <>
Table<ops::FindGlobalScale> table<ops::FindGlobalScale>() {
  return {search_rows, too_old<ops::FindGlobalScale>};
}

}  // namespace kiln::cuda
