// Float and double gemm.

#include <KokkosBlas3_gemm.hpp>

#include "blas.hpp"

namespace kiln::kokkos_kernels {
namespace {

using KokkosBlas::Impl::gemm_tpl_spec_avail;

Plan plan(Any<ops::Gemm> problem, const Instance& /*instance*/) {
  return problem.visit([](const auto& p) {
    if (sizeof(*p.a.data) == 2) return Plan::accept().only_if(false);
    // Kokkos Kernels keeps these from the BLAS: it adds small outputs with atomics, so that their
    // bits vary, and it scales c on the default instance when k is 0.
    if (p.c.size() < 1600 || p.c.extent[0] == 1 || p.c.extent[1] == 1 || p.a.extent[1] == 0 ||
        detail::ieee::is_zero(p.alpha)) {
      return Plan::decline("the product is too small for the vendor BLAS");
    }
    if (!has_blas_layout(p.a) || !has_blas_layout(p.b) || !has_blas_layout(p.c)) {
      return Plan::decline("the vendor BLAS needs row- or column-major operands");
    }
    return Plan::accept();
  });
}

template <class Exec, class T>
void multiply(const Exec& exec, GemmProblem<T, T> p) {
  if (!is_column_major(p.c)) p = detail::transposed_form(p);
  on_instance(exec, [&](const auto&... instance) {
    KokkosBlas::gemm(instance..., is_column_major(p.a) ? "N" : "T",
                     is_column_major(p.b) ? "N" : "T", p.alpha, column_major_view<Exec>(p.a),
                     column_major_view<Exec>(p.b), p.beta, column_major_view<Exec>(p.c));
  });
}

void launch(Any<ops::Gemm> problem, const Plan& /*plan*/, const Queue& queue) {
  problem.visit([&](const auto& p) {
    queue.device.visit([&]([[maybe_unused]] const auto& exec) {
      if constexpr (sizeof(*p.a.data) > 2 &&
                    vendor_has<gemm_tpl_spec_avail, std::decay_t<decltype(exec)>, const double,
                               const double, double>())
        multiply(exec, p);
    });
  });
}

constexpr dispatch::Row<ops::Gemm, Queue> rows[] = {
    {"kiln::kokkos_kernels::gemm", has_gemm, plan, launch}};

}  // namespace

bool has_gemm(const Instance& instance) {
  return vendor_serves<gemm_tpl_spec_avail, const double, const double, double>(instance);
}

template <>
dispatch::Table<ops::Gemm, Queue> table<ops::Gemm>() {
  return rows;
}

}  // namespace kiln::kokkos_kernels
