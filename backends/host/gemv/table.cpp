// A team decodes a vector into its workspace, and multiplies its share of the rows by it.

#include "gemv/microkernels.hpp"
#include "runtime/launcher.hpp"

namespace kiln::host {
namespace {

constexpr Index group = 4;  // The rows that the microkernels take at once.

template <class Vector>
const GemvMicrokernels<Vector>& microkernels_for(const Vector& /*x*/, const Device& device) {
  return get<GemvMicrokernels<Vector>>(built_for<GemvFamily>(device.simd));
}

template <class Vector, class Out>
void multiply(const Quantized& a, const Vector& x, const Strided<Out, 2>& y,
              const ThreadPlan& thread_plan, const Queue& queue) {
  const auto& microkernels = microkernels_for(x, queue.device);
  const Index m = y.extent[1];
  const Index groups = detail::ceil_div(m, group);
  const auto multiply_rows = [=, &microkernels](Index member, Index first, Index end,
                                                const void* decoded) {
    constexpr Index at_once = 64;
    for (Index row = first; row < end; row += at_once) {
      float sums[at_once];
      const Index count = detail::smaller(at_once, end - row);
      microkernels.multiply_rows(a, member, row, count, decoded, sums);
      for (Index i = 0; i < count; ++i)
        y(member, row + i) =
            detail::convert<Out>(detail::globally_scaled(sums[i], a, x, member, row + i));
    }
  };

  Launcher(queue, thread_plan)
      .for_each_share(
          "kiln::gemv::rows", y.extent[0] * groups,
          [=, &microkernels](Index first, Index count, void* work) {
            for (Index member = first / groups; member * groups < first + count; ++member) {
              microkernels.decode(x, member, a.blocks(), work);
              multiply_rows(member, std::max<Index>(0, first - member * groups) * group,
                            detail::smaller(m, (first + count - member * groups) * group), work);
            }
          });
}

Plan plan(Any<ops::Gemv> problem, const Device& device) {
  return problem.visit([&](const auto& p) {
    if (p.y.size() == 0) return Plan::accept(0, ThreadPlan{});
    const Quantized a = detail::matrix_of(p);
    const auto [batch, m] = p.y.extent;
    const Index budget = (a.values.stride[0] == 0 ? 1 : batch) * m * a.values.extent[2];
    const Index decoded = microkernels_for(detail::vector_of(p), device).decoded_bytes(a.blocks());
    const ThreadPlan thread_plan =
        ThreadPlan::within(device.threads, batch * detail::ceil_div(m, group), decoded, budget);
    if (thread_plan.borrows() && static_cast<Index>(thread_plan.borrowed_bytes()) >= budget)
      return Plan::decline("one decoded vector would be as large as the matrix");
    return Plan::accept(thread_plan.borrowed_bytes(), thread_plan);
  });
}

void launch(Any<ops::Gemv> problem, const Plan& plan, const Queue& queue) {
  problem.visit([&](const auto& p) {
    if (p.y.size() > 0)
      multiply(detail::matrix_of(p), detail::vector_of(p), p.y, plan.parameters<ThreadPlan>(),
               queue);
  });
}

}  // namespace

template <>
Table<ops::Gemv> table<ops::Gemv>() {
  return one_row<ops::Gemv, plan, launch>();
}

}  // namespace kiln::host
