// A task is a tile of one c. A thread takes a share of a batch of small matrices instead.

#include "gemm/plan.hpp"

namespace kiln::host {
namespace {

using detail::ceil_div;

template <class In, class Out>
using Batch = BatchedGemmProblem<In, Out>;

struct Route {
  enum { empty, scale_only, interleaved, unpacked, tiled } method;
  bool transposes = false;  // Whether it computes cᵀ = bᵀ·aᵀ.
  Tiling tiling{};
};

template <class In, class Out>
GemmProblem<In, Out> tile_of(const GemmProblem<In, Out>& p, Index row, Index column, Index rows,
                             Index columns) {
  const Index k = p.a.extent[1];
  return {block(p.a, row, 0, rows, k), block(p.b, 0, column, k, columns),
          block(p.c, row, column, rows, columns), p.alpha, p.beta};
}

template <class In, class Out>
bool is_thin(const Batch<In, Out>& p) {
  return p.m() <= detail::smaller(thin_rows, p.n()) && p.b.stride[1] == 1;
}

template <class In, class Out>
Tiling tiling_for(const Batch<In, Out>& p, int threads) {
  using Acc = detail::Accumulator<Out>;
  const Index budget = (p.a.size() + p.b.size()) * Index{sizeof(In)};
  return is_thin(p) ? thin_tiling<Acc>(threads, p.batch(), p.m(), p.n(), p.k(), budget)
                    : best_tiling<In, Acc>(threads, p.batch(), p.m(), p.n(), budget);
}

template <class In, class Out>
void multiply_tiles(const Batch<In, Out>& p, const Tiling& tiling, const Queue& queue) {
  const auto& products =
      get<ProductMicrokernels<In, Out>>(built_for<GemmFamily>(queue.device.simd));
  const bool thin = is_thin(p);
  const Index down = ceil_div(p.m(), tiling.rows);
  const Index tiles = down * ceil_div(p.n(), tiling.columns);
  Launcher(queue, tiling.thread_plan)
      .for_each_chunked(
          "kiln::gemm::tiles", p.batch() * tiles, [=, &products](Index task, void* work) {
            const Index tile = task % tiles;
            const auto part = tile_of(p.matrix(task / tiles), tile % down * tiling.rows,
                                      tile / down * tiling.columns, tiling.rows, tiling.columns);
            thin ? products.multiply_thin(part, work) : products.multiply_tile(part, work);
          });
}

// For a product that adds nothing.
template <class In, class Out>
void scale_only(const Batch<In, Out>& p, const Queue& queue) {
  const Index rows = p.batch() * p.m();
  const detail::Accumulator<Out> zero = 0;
  Launcher(queue, ThreadPlan::without_work(queue.device.threads, rows))
      .for_each_share("kiln::gemm::tiles", rows, [=](Index first, Index count, void* /*work*/) {
        for (Index i = first; i < first + count; ++i) {
          const auto row = slice(slice(p.c, i / p.m()), i % p.m());
          for (Index j = 0; j < p.n(); ++j) detail::store_scaled(row(j), zero, zero, p.beta);
        }
      });
}

// The shares of an interleaved batch start on whole cache lines.
template <class T>
void multiply_shares(const Batch<T, T>& p, bool interleaved, const Queue& queue) {
  const auto& batches = get<BatchMicrokernels<T>>(built_for<GemmFamily>(queue.device.simd));
  const Index step = interleaved ? line_bytes / sizeof(T) : 1;
  const Index steps = ceil_div(p.batch(), step);
  Launcher(queue, ThreadPlan::without_work(queue.device.threads, steps))
      .for_each_share(
          "kiln::gemm::matrices", steps, [=, &batches](Index first, Index count, void* /*work*/) {
            const auto own = [&](const auto& all) {
              return segment(all, first * step, count * step);
            };
            const Batch<T, T> share{own(p.a), own(p.b), own(p.c), p.alpha, p.beta};
            interleaved ? batches.multiply_interleaved(share) : batches.multiply_each(share);
          });
}

template <class In, class Out>
bool can_interleave(const Batch<In, Out>& p) {
  return detail::is_real<In> && p.batch() >= 4 && p.c.stride[0] == 1 && p.a.stride[0] <= 1 &&
         p.b.stride[0] <= 1;
}

template <class In, class Out>
bool can_skip_packing(const Batch<In, Out>& p) {
  return detail::is_real<In> && p.batch() > 1 && has_contiguous_rows(p.c) &&
         std::max({p.m(), p.n(), p.k()}) <= largest_unpacked;
}

// For each k. A b whose rows are not contiguous is packed after all.
template <class In, class Out>
Index unpacked_steps(const Batch<In, Out>& p) {
  const bool packs = !has_contiguous_rows(p.b) && p.b.stride[0] != 0;
  return (round_up(p.m(), 4) + (packs ? 8 : 0)) * ceil_div(p.n() * Index{sizeof(In)}, line_bytes);
}

template <class In, class Out>
Route route_for(const Batch<In, Out>& p, int threads) {
  if (p.c.size() == 0) return {Route::empty};
  if (detail::adds_nothing(p)) return {Route::scale_only};
  if (can_interleave(p)) return {Route::interleaved};
  const auto turned = detail::transposed_form(p);
  if (can_skip_packing(turned))
    return {Route::unpacked, !can_skip_packing(p) || unpacked_steps(turned) < unpacked_steps(p)};
  if (can_skip_packing(p)) return {Route::unpacked};
  // Unless a product is thin, the microkernels store along c's rows.
  const bool transposes = !is_thin(p) && (is_thin(turned) || p.c.stride[1] < p.c.stride[2]);
  return {Route::tiled, transposes, tiling_for(transposes ? turned : p, threads)};
}

template <class In, class Out>
void multiply(const Batch<In, Out>& given, const Route& route, const Queue& queue) {
  const auto p = route.transposes ? detail::transposed_form(given) : given;
  if (route.method == Route::empty) return;
  if (route.method == Route::scale_only) return scale_only(p, queue);
  if (route.method == Route::tiled) return multiply_tiles(p, route.tiling, queue);
  if constexpr (detail::is_real<In>) multiply_shares(p, route.method == Route::interleaved, queue);
}

template <class Op>
Plan plan(Any<Op> problem, const Device& device) {
  const Route route =
      problem.visit([&](const auto& p) { return route_for(detail::as_batch(p), device.threads); });
  return Plan::accept(route.tiling.thread_plan.borrowed_bytes(), route);
}

template <class Op>
void launch(Any<Op> problem, const Plan& plan, const Queue& queue) {
  problem.visit(
      [&](const auto& p) { multiply(detail::as_batch(p), plan.parameters<Route>(), queue); });
}

}  // namespace

template <>
Table<ops::Gemm> table<ops::Gemm>() {
  return one_row<ops::Gemm, plan, launch>();
}

template <>
Table<ops::BatchedGemm> table<ops::BatchedGemm>() {
  return one_row<ops::BatchedGemm, plan, launch>();
}

}  // namespace kiln::host
