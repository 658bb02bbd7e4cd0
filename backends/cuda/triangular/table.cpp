#include "blocks/mixed_groups.hpp"
#include "blocks/pairs.hpp"
#include "triangular/kernels.hpp"

namespace kiln::cuda {

template <>
Table<ops::Trsm> table<ops::Trsm>();
template <>
Table<ops::Trmm> table<ops::Trmm>();

namespace {

template <class Op, Planner<LeftForms> plan_form, Starter<LeftForms> start_form>
struct OnForm {
  static Plan plan(Any<Op> problem, const Device& device) {
    return problem.visit(
        [&](const auto& p) { return plan_form(detail::form_of(first_group(p)), device); });
  }

  static cudaError_t launch(Any<Op> problem, const Plan& plan, const Queue& queue) {
    return problem.visit([&](const auto& p) {
      const auto form = detail::form_of(p);
      if (form.is_empty()) return cudaSuccess;
      if (p.alpha == 0) return triangular::clear(form, queue);
      std::shared_ptr<void> memory;
      KILN_TRY(borrow(plan, queue, memory));
      return start_form(form, plan, memory.get(), queue);
    });
  }
};

template <class Op, Planner<LeftForms> plan, Starter<LeftForms> start>
constexpr Row<Op> row(std::string_view name, bool (*needs)(const Device&)) {
  using Kernel = OnForm<Op, plan, start>;
  return {name, needs, Kernel::plan, launch_groups<Op, Kernel::plan, Kernel::launch>};
}

using namespace triangular;
using ops::Trmm;
using ops::Trsm;

constexpr Row<Trsm> trsm_rows[] = {
    row<Trsm, plan_columns, start_columns>("kiln::cuda::trsm_columns", since<80>),
    row<Trsm, plan_fragments, start_fragments>("kiln::cuda::trsm_fragments", since<80>),
    row<Trsm, plan_vector, start_vector>(vector_kernel_name, has_fast_fp64),
    row<Trsm, plan_tiles, sm90::start_triangular_tiles>("kiln::cuda::sm90::trsm_tiles",
                                                        exactly<90>),
    once_checked(row<Trsm, plan_paired_tiles, sm100::start_paired_triangular_tiles>(
        "kiln::cuda::sm100::paired_trsm_tiles", in_family_100)),
    row<Trsm, plan_tiles, sm100::start_triangular_tiles>("kiln::cuda::sm100::trsm_tiles",
                                                         in_family_100),
    row<Trsm, plan_tiles, sm80::start_triangular_tiles>("kiln::cuda::sm80::trsm_tiles", since<80>),
    row<Trsm, plan_chains, start_chains>(chains_kernel_name, since<80>),
};

constexpr Row<Trmm> trmm_rows[] = {
    row<Trmm, plan_columns, start_columns>("kiln::cuda::trmm_columns", since<80>),
    row<Trmm, plan_fragments, start_fragments>("kiln::cuda::trmm_fragments", since<80>),
    row<Trmm, plan_tiles, sm90::start_triangular_tiles>("kiln::cuda::sm90::trmm_tiles",
                                                        exactly<90>),
    once_checked(row<Trmm, plan_paired_tiles, sm100::start_paired_triangular_tiles>(
        "kiln::cuda::sm100::paired_trmm_tiles", in_family_100)),
    row<Trmm, plan_tiles, sm100::start_triangular_tiles>("kiln::cuda::sm100::trmm_tiles",
                                                         in_family_100),
    row<Trmm, plan_tiles, sm80::start_triangular_tiles>("kiln::cuda::sm80::trmm_tiles", since<80>),
};

}  // namespace

template <>
Table<Trsm> table<Trsm>() {
  return {trsm_rows, too_old<Trsm>};
}

template <>
Table<Trmm> table<Trmm>() {
  return {trmm_rows, too_old<Trmm>};
}

}  // namespace kiln::cuda
