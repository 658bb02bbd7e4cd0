// The inverse is a kernel of trsm and then one of syrk. The first leaves L⁻¹ in the output, where
// the factor would lie. Each has read or packed all of a matrix before it writes any of it.

#include "blocks/mixed_groups.hpp"
#include "syrk/kernels.hpp"
#include "triangular/kernels.hpp"

namespace kiln::cuda {

template <>
Table<ops::Inverse> table<ops::Inverse>();

namespace {

template <class T>
auto steps_of(const CholeskyInverseProblem<T>& p) {
  const Strided<T, 3> v = p.triangle == Triangle::upper ? p.inverse : transposed(p.inverse);
  return std::pair{detail::trtri_form(p, v), detail::lauum_form(p, v)};
}

template <Planner<LeftForms> plan_trtri, Starter<LeftForms> start_trtri,
          Planner<RankKForms> plan_lauum, Starter<RankKForms> start_lauum>
struct Steps {
  static Plan plan(Any<ops::Inverse> problem, const Device& device) {
    return problem.visit([&](const auto& p) {
      const auto [trtri, lauum] = steps_of(first_group(p));
      const Plan first = plan_trtri(trtri, device);
      const Plan second = plan_lauum(lauum, device);
      if (!first) return first;
      return second.taking(std::max(first.workspace_bytes(), second.workspace_bytes()));
    });
  }

  static cudaError_t launch(Any<ops::Inverse> problem, const Plan& plan, const Queue& queue) {
    return problem.visit([&](const auto& p) {
      const auto [trtri, lauum] = steps_of(p);
      if (trtri.is_empty()) return cudaSuccess;
      std::shared_ptr<void> memory;
      KILN_TRY(borrow(plan, queue, memory));
      KILN_TRY(start_trtri(trtri, plan_trtri(trtri, queue.device), memory.get(), queue));
      return start_lauum(lauum, plan, memory.get(), queue);
    });
  }
};

template <class Kernel>
constexpr Row<ops::Inverse> row(std::string_view name, bool (*needs)(const Device&)) {
  return {name, needs, Kernel::plan, launch_groups<ops::Inverse, Kernel::plan, Kernel::launch>};
}

using Columns = Steps<triangular::plan_columns, triangular::start_columns, syrk::plan_columns,
                      syrk::start_columns>;
using Fragments = Steps<triangular::plan_fragments, triangular::start_fragments,
                        syrk::plan_fragments, syrk::start_fragments>;
template <Starter<LeftForms> start_trtri, Starter<RankKForms> start_lauum>
using Tiles = Steps<triangular::plan_tiles, start_trtri, syrk::plan_tiles, start_lauum>;

constexpr Row<ops::Inverse> rows[] = {
    row<Columns>("kiln::cuda::inverse_columns", since<80>),
    row<Fragments>("kiln::cuda::inverse_fragments", since<80>),
    row<Tiles<sm90::start_triangular_tiles, sm90::start_syrk_tiles>>(
        "kiln::cuda::sm90::inverse_tiles", exactly<90>),
    row<Tiles<sm100::start_triangular_tiles, sm100::start_syrk_tiles>>(
        "kiln::cuda::sm100::inverse_tiles", in_family_100),
    row<Tiles<sm80::start_triangular_tiles, sm80::start_syrk_tiles>>(
        "kiln::cuda::sm80::inverse_tiles", since<80>),
};

}  // namespace

template <>
Table<ops::Inverse> table<ops::Inverse>() {
  return {rows, too_old<ops::Inverse>};
}

}  // namespace kiln::cuda
