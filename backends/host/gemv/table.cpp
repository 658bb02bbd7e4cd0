// A team decodes a vector into its room, and multiplies its share of the rows by it.

#include "gemv/microkernels.hpp"
#include "runtime/launcher.hpp"

namespace kiln::host {
namespace {

constexpr Index band = 4;  // The rows that the microkernels take at once.

template <class Vector>
const GemvLoops<Vector>& loops_for(const Vector& /*x*/, const Device& device) {
  return get<GemvLoops<Vector>>(built_for<GemvFamily>(device.simd));
}

template <class Vector, class Out>
void multiply(const Quantized& a, const Vector& x, const Strided<Out, 2>& y, const Crew& crew,
              const Queue& queue) {
  const auto& loops = loops_for(x, queue.device);
  const Index m = y.extent[1];
  const Index bands = detail::ceil_div(m, band);
  const auto multiply_rows = [=, &loops](Index member, Index first, Index end,
                                         const void* decoded) {
    constexpr Index at_once = 64;
    for (Index row = first; row < end; row += at_once) {
      float sums[at_once];
      const Index count = detail::smaller(at_once, end - row);
      loops.multiply_rows(a, member, row, count, decoded, sums);
      for (Index i = 0; i < count; ++i)
        y(member, row + i) =
            detail::convert<Out>(detail::globally_scaled(sums[i], a, x, member, row + i));
    }
  };

  Launcher(queue, crew)
      .for_each_share(
          "kiln::gemv::rows", y.extent[0] * bands,
          [=, &loops](Index first, Index count, void* room) {
            for (Index member = first / bands; member * bands < first + count; ++member) {
              loops.decode(x, member, a.blocks(), room);
              multiply_rows(member, std::max<Index>(0, first - member * bands) * band,
                            detail::smaller(m, (first + count - member * bands) * band), room);
            }
          });
}

Plan plan(Any<ops::Gemv> problem, const Device& device) {
  return problem.visit([&](const auto& p) {
    if (p.y.size() == 0) return Plan::accept(0, Crew{});
    const Quantized a = detail::matrix_of(p);
    const auto [batch, m] = p.y.extent;
    const Index budget = (a.values.stride[0] == 0 ? 1 : batch) * m * a.values.extent[2];
    const Index decoded = loops_for(detail::vector_of(p), device).decoded_bytes(a.blocks());
    const Crew crew =
        Crew::within(device.threads, batch * detail::ceil_div(m, band), decoded, budget);
    if (crew.borrows() && static_cast<Index>(crew.borrowed_bytes()) >= budget)
      return Plan::decline("one decoded vector would be as large as the matrix");
    return Plan::accept(crew.borrowed_bytes(), crew);
  });
}

void launch(Any<ops::Gemv> problem, const Plan& plan, const Queue& queue) {
  problem.visit([&](const auto& p) {
    if (p.y.size() > 0)
      multiply(detail::matrix_of(p), detail::vector_of(p), p.y, plan.parameters<Crew>(), queue);
  });
}

}  // namespace

template <>
Table<ops::Gemv> table<ops::Gemv>() {
  return one_row<ops::Gemv, plan, launch>();
}

}  // namespace kiln::host
