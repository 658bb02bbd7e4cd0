#include "gemm/plan.hpp"

namespace kiln::host {
namespace {

using detail::ceil_div;

template <class In, class Out>
GemmProblem<In, Out> tile_of(const GemmProblem<In, Out>& p, Index row, Index column, Index rows,
                             Index columns) {
  const Index k = p.a.extent[1];
  return {block(p.a, row, 0, rows, k), block(p.b, 0, column, k, columns),
          block(p.c, row, column, rows, columns), p.alpha, p.beta};
}

template <class In, class Out>
bool is_thin(const GemmProblem<In, Out>& p) {
  return p.c.extent[0] <= detail::smaller(thin_rows, p.c.extent[1]) && p.b.stride[0] == 1;
}

// Unless a product is thin, the microkernels store along c's rows.
template <class In, class Out>
GemmProblem<In, Out> oriented(GemmProblem<In, Out> p) {
  if (p.a.extent[1] == 0) p.alpha = 0;  // Even an infinite one adds nothing.
  const auto turned = detail::transposed_form(p);
  return !is_thin(p) && (is_thin(turned) || p.c.stride[0] < p.c.stride[1]) ? turned : p;
}

template <class In, class Out>
Tiling tiling_for(const GemmProblem<In, Out>& p, int threads) {
  using Acc = detail::Accumulator<Out>;
  const auto [m, n] = p.c.extent;
  if (m * n == 0 || detail::ieee::is_zero(p.alpha))
    return {m, n, ThreadPlan::without_work(threads, m)};
  const Index budget = (p.a.size() + p.b.size()) * Index{sizeof(In)};
  return is_thin(p) ? thin_tiling<Acc>(threads, m, n, p.a.extent[1], budget)
                    : best_tiling<Acc>(threads, m, n, budget);
}

// For a product that adds nothing.
template <class In, class Out>
void scale_only(const GemmProblem<In, Out>& p, const Launcher& launcher) {
  launcher.for_each_share(
      "kiln::gemm::tiles", p.c.extent[0], [=](Index first, Index count, void* /*work*/) {
        for (Index i = first; i < first + count; ++i) {
          for (Index j = 0; j < p.c.extent[1]; ++j)
            detail::store_scaled(p.c(i, j), detail::Accumulator<Out>{0}, p.alpha, p.beta);
        }
      });
}

template <class In, class Out>
void multiply(const GemmProblem<In, Out>& p, const Tiling& tiling, const Queue& queue) {
  if (p.c.size() == 0) return;
  const Launcher launcher(queue, tiling.thread_plan);
  if (detail::ieee::is_zero(p.alpha)) return scale_only(p, launcher);
  const auto& products =
      get<ProductMicrokernels<In, Out>>(built_for<GemmFamily>(queue.device.simd));
  const bool thin = is_thin(p);
  const Index down = ceil_div(p.c.extent[0], tiling.rows);
  launcher.for_each_ticket(
      "kiln::gemm::tiles", down * ceil_div(p.c.extent[1], tiling.columns),
      [=, &products](Index tile, void* work) {
        const auto part = tile_of(p, tile % down * tiling.rows, tile / down * tiling.columns,
                                  tiling.rows, tiling.columns);
        thin ? products.multiply_thin(part, work) : products.multiply_tile(part, work);
      });
}

Plan plan(Any<ops::Gemm> problem, const Device& device) {
  const Tiling tiling =
      problem.visit([&](const auto& p) { return tiling_for(oriented(p), device.threads); });
  return Plan::accept(tiling.thread_plan.borrowed_bytes(), tiling);
}

void launch(Any<ops::Gemm> problem, const Plan& plan, const Queue& queue) {
  problem.visit([&](const auto& p) { multiply(oriented(p), plan.parameters<Tiling>(), queue); });
}

}  // namespace

template <>
Table<ops::Gemm> table<ops::Gemm>() {
  return one_row<ops::Gemm, plan, launch>();
}

}  // namespace kiln::host
