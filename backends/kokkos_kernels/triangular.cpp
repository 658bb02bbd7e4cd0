// trsm and trmm by the vendor's own routine or by its gemm, and the solve as two calls of trsm.

#include <KokkosBlas3_trmm.hpp>
#include <KokkosBlas3_trsm.hpp>
#include <kiln/ops/triangular/teams.hpp>

#include "steps.hpp"

namespace kiln::kokkos_kernels {
namespace {

using detail::LeftForm;
using KokkosBlas::Impl::trmm_tpl_spec_avail;
using KokkosBlas::Impl::trsm_tpl_spec_avail;

constexpr Index strip_rows = 256;

// A BLAS takes one matrix at a time, while the teams take a whole batch in the launches of one.
template <class T>
bool suits_blas(const LeftForm<T>& p) {
  if (p.mixed || p.is_empty() || p.order() <= strip_rows || detail::ieee::is_zero(p.alpha))
    return false;
  const bool fills_a_gpu = p.order() * p.order() >= (Index{1} << 30) / p.columns();
  return (p.batch() <= 4 || fills_a_gpu) && has_blas_layout(slice(p.a, 0)) &&
         has_blas_layout(slice(p.b, 0));
}

// In a batch, the row that is built on gemm solves all the diagonal blocks at once.
template <class Op>
Plan plan_vendor(Any<Op> problem, const Instance& /*instance*/) {
  return problem.visit([](const auto& p) {
    return Plan::accept().only_if(suits_blas(detail::form_of(p)) && p.b.extent[0] <= 2);
  });
}

template <class Op>
Plan plan_by_gemm(Any<Op> problem, const Instance& /*instance*/) {
  return problem.visit([](const auto& p) {
    const auto form = detail::form_of(p);
    return Plan::accept().only_if(suits_blas(form) && form.columns() >= portable::strip_columns);
  });
}

// The BLAS sees a row-major a as its transpose, and a row-major b as having aᵀ on its right.
template <bool Solves, class Exec, class T>
void call_once(const Exec& exec, const LeftForm<T>& p, Index at) {
  const Strided<const T, 2> a = p.matrix(at);
  const Strided<T, 2> b = p.sides(at);
  const char* const side = is_column_major(b) ? "L" : "R";
  const char* const triangle = p.upper == is_column_major(a) ? "U" : "L";
  const char* const transposition = is_column_major(a) == is_column_major(b) ? "N" : "T";
  const char* const diagonal = p.unit ? "U" : "N";
  on_instance(exec, [&](const auto&... instance) {
    if constexpr (Solves) {
      KokkosBlas::trsm(instance..., side, triangle, transposition, diagonal, p.alpha,
                       column_major_view<Exec>(a), column_major_view<Exec>(b));
    } else {
      KokkosBlas::trmm(instance..., side, triangle, transposition, diagonal, p.alpha,
                       column_major_view<Exec>(a), column_major_view<Exec>(b));
    }
  });
}

template <bool Solves, template <class...> class Trait, class T>
void call_vendor(const Instance& instance, const LeftForm<T>& p) {
  instance.visit([&]([[maybe_unused]] const auto& exec) {
    if constexpr (vendor_has<Trait, std::decay_t<decltype(exec)>, const double, double>()) {
      for (Index at = 0; at < p.batch(); ++at) call_once<Solves>(exec, p, at);
    }
  });
}

void launch_trsm(Any<ops::Trsm> problem, const Plan& /*plan*/, const Queue& queue) {
  problem.visit([&](const auto& p) {
    call_vendor<true, trsm_tpl_spec_avail>(queue.device, detail::form_of(p));
  });
}

// The diagonal blocks go to the vendor's trmm, or else back to the dispatcher. A vendor adds a
// product's terms to one running sum, so trmm's accuracy rule needs eight strips or more.
template <TriangularKind Kind, bool ToTrmm = false>
void launch_strips(Any<ops::Triangular<Kind>> problem, const Plan& /*plan*/, const Queue& queue) {
  using Teams = portable::Teams<ops::Triangular<Kind>>;
  run_in_steps(problem, queue, [&](const auto& place, const Options& options, const auto& given) {
    const auto p = detail::form_of(given);
    const Index rows = p.solves() ? strip_rows : p.order() / strip_rows * (strip_rows / 8);
    Teams::scale(place, options, p);
    Teams::for_each_strip(p, rows, [&](Index first) {
      const auto strip = detail::strip_of(p, first, rows);
      if (!p.solves()) multiply_each(place, options, strip.rest);
      if constexpr (ToTrmm) {
        call_vendor<false, trmm_tpl_spec_avail>(queue.device, strip.diagonal);
      } else {
        dispatch::run(place, detail::problem_of<Kind>(strip.diagonal), options);
      }
      if (p.solves()) multiply_each(place, options, strip.rest);
    });
  });
}

constexpr dispatch::Row<ops::Trsm, Queue> trsm_rows[] = {
    {"kiln::kokkos_kernels::trsm", vendor_serves<trsm_tpl_spec_avail, const double, double>,
     plan_vendor<ops::Trsm>, launch_trsm},
    {"kiln::kokkos_kernels::trsm_by_gemm", has_gemm, plan_by_gemm<ops::Trsm>,
     launch_strips<TriangularKind::solve>}};

constexpr dispatch::Row<ops::Trmm, Queue> trmm_rows[] = {
    {"kiln::kokkos_kernels::trmm", vendor_serves<trmm_tpl_spec_avail, const double, double>,
     plan_vendor<ops::Trmm>, launch_strips<TriangularKind::multiply, true>},
    {"kiln::kokkos_kernels::trmm_by_gemm", has_gemm, plan_by_gemm<ops::Trmm>,
     launch_strips<TriangularKind::multiply>}};

Plan plan_solve(Any<ops::Solve> problem, const Instance& instance) {
  return problem.visit([&](const auto& p) {
    const auto sweep = detail::trsm_of(p, Sweeps::forward);
    return Plan::accept().only_if(
        static_cast<bool>(dispatch::Table<ops::Trsm, Queue>(trsm_rows).select(sweep, instance)));
  });
}

void launch_solve(Any<ops::Solve> problem, const Plan& /*plan*/, const Queue& queue) {
  run_in_steps(problem, queue, [](const auto& place, const Options& options, const auto& p) {
    for (const Sweeps way : {Sweeps::forward, Sweeps::backward}) {
      if (detail::has_sweep(p, way)) dispatch::run(place, detail::trsm_of(p, way), options);
    }
  });
}

constexpr dispatch::Row<ops::Solve, Queue> solve_rows[] = {
    {"kiln::kokkos_kernels::cholesky_solve", has_gemm, plan_solve, launch_solve}};

}  // namespace

template <>
dispatch::Table<ops::Trsm, Queue> table<ops::Trsm>() {
  return trsm_rows;
}

template <>
dispatch::Table<ops::Trmm, Queue> table<ops::Trmm>() {
  return trmm_rows;
}

template <>
dispatch::Table<ops::Solve, Queue> table<ops::Solve>() {
  return solve_rows;
}

}  // namespace kiln::kokkos_kernels
