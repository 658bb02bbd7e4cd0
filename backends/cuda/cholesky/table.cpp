#include "blocks/pairs.hpp"
#include "cholesky/groups.hpp"
#include "cholesky/residues/steps.hpp"

namespace kiln::cuda {

namespace sm80 {
Factor factor_tiles, factor_tiles_fast;
}
namespace sm90 {
Factor factor_tiles, factor_tiles_fast;
residues::Multiply multiply_residues;
residues::FactorPanel factor_panel;
}  // namespace sm90
namespace sm100 {
Factor factor_tiles, factor_paired_tiles, factor_tiles_fast;
residues::Multiply multiply_residues;
residues::FactorPanel factor_panel;
}  // namespace sm100

namespace {

using cholesky::launch;
using cholesky::plan_for;

bool is_small(const CholeskyShape& shape) { return shape.n <= largest_in_registers; }
bool is_large(const CholeskyShape& shape) { return shape.n > tile_size; }

Plan plan_registers(Any<ops::Cholesky> problem, const Device& device) {
  return plan_for(problem, device, Scratch::none, is_small);
}

Plan plan_one_tile(Any<ops::Cholesky> problem, const Device& device) {
  const auto suits = [](const CholeskyShape& shape) {
    return !is_small(shape) && !is_large(shape);
  };
  return plan_for(problem, device, Scratch::copies, suits, true);
}

Plan plan_fast_tiles(Any<ops::Cholesky> problem, const Device& device) {
  return plan_for(problem, device, Scratch::fast_tiles, [](const CholeskyShape& shape) {
    return is_large(shape) && shape.accuracy == Accuracy::fast &&
           shape.element_bytes == sizeof(float);
  });
}

Plan plan_tiles(Any<ops::Cholesky> problem, const Device& device) {
  return plan_for(problem, device, Scratch::tiles, is_large);
}

Plan plan_paired_tiles(Any<ops::Cholesky> problem, const Device& device) {
  const bool suits = problem.visit([&](const auto& p) {
    return sizeof(*p.l.data) == sizeof(float) && is_regular(p) &&
           pairs_suit_triangle(triangle_number(detail::ceil_div(p.l.extent[1], tile_size)), 12,
                               device);
  });
  return plan_tiles(problem, device).only_if(suits);
}

// The native kernel takes over if the residues find no memory. It needs less.
template <residues::Multiply multiply, residues::FactorPanel factor_panel, Factor native>
cudaError_t launch_residues(Any<ops::Cholesky> problem, const Plan& plan, const Queue& queue) {
  std::shared_ptr<void> memory;
  const cudaError_t error = borrow(plan, queue, memory);
  if (error == cudaErrorMemoryAllocation)
    return launch<native>(problem, plan_tiles(problem, queue.device), queue);
  KILN_TRY(error);
  return residues::factor(detail::lower_form(problem.like(residues::Problem{})), multiply,
                          factor_panel, memory.get(), queue);
}

constexpr Row<ops::Cholesky> rows[] = {
    {"kiln::cuda::cholesky_registers", since<80>, plan_registers, launch<factor_in_registers>},
    {"kiln::cuda::cholesky_one_tile", since<80>, plan_one_tile, launch<factor_one_tile>},
    {"kiln::cuda::sm90::cholesky_fast_tiles", exactly<90>, plan_fast_tiles,
     launch<sm90::factor_tiles_fast>},
    {"kiln::cuda::sm90::cholesky_residues", exactly<90>, residues::plan,
     launch_residues<sm90::multiply_residues, sm90::factor_panel, sm90::factor_tiles>},
    {"kiln::cuda::sm90::cholesky_tiles", exactly<90>, plan_tiles, launch<sm90::factor_tiles>},
    {"kiln::cuda::sm100::cholesky_fast_tiles", in_family_100, plan_fast_tiles,
     launch<sm100::factor_tiles_fast>},
    {"kiln::cuda::sm100::cholesky_residues", exactly<100>, residues::plan,
     launch_residues<sm100::multiply_residues, sm100::factor_panel, sm100::factor_tiles>},
    once_checked<ops::Cholesky>({"kiln::cuda::sm100::paired_cholesky_tiles", in_family_100,
                                 plan_paired_tiles, launch<sm100::factor_paired_tiles>}),
    {"kiln::cuda::sm100::cholesky_tiles", in_family_100, plan_tiles, launch<sm100::factor_tiles>},
    {"kiln::cuda::sm80::cholesky_fast_tiles", since<80>, plan_fast_tiles,
     launch<sm80::factor_tiles_fast>},
    {"kiln::cuda::sm80::cholesky_tiles", since<80>, plan_tiles, launch<sm80::factor_tiles>},
};

}  // namespace

template <>
Table<ops::Cholesky> table<ops::Cholesky>() {
  return {rows, too_old<ops::Cholesky>};
}

}  // namespace kiln::cuda
