#include "gemm/plan.hpp"

namespace kiln::cuda {
namespace {

constexpr Index element_bytes = 2;

bool suits_tma(Index pitch_bytes, Index length) {
  return pitch_bytes % 16 == 0 && pitch_bytes >= element_bytes * length &&
         pitch_bytes < Index{1} << 40;
}

Passes passes_of(const GemmOperand& operand, Index rows, Index k, Index packed_pitch, bool direct) {
  const Major major = direct ? contiguous_along(operand, rows, k) : major_of(operand, rows, k);
  if (major != Major::none) return {rows, major};
  constexpr Index whole_tiles = 256;
  Index most = gemm_scratch_share / (element_bytes * packed_pitch);
  if (most < rows && most > whole_tiles) most -= most % whole_tiles;
  most = std::min(most, rows);
  return {most, Major::k, most * packed_pitch * element_bytes};
}

}  // namespace

Major major_of(const GemmOperand& operand, Index rows, Index k) {
  if (operand.address % 16 != 0) return Major::none;
  if (operand.k_stride == 1 && suits_tma(operand.row_bytes, k)) return Major::k;
  if (operand.row_bytes == element_bytes && suits_tma(element_bytes * operand.k_stride, rows))
    return Major::mn;
  return Major::none;
}

Major contiguous_along(const GemmOperand& operand, Index rows, Index k) {
  if (operand.k_stride == 1 || k == 1) return Major::k;
  return operand.row_bytes == element_bytes || rows == 1 ? Major::mn : Major::none;
}

GemmPlan::GemmPlan(const GemmShape& shape, bool direct)
    : steps(detail::ceil_div(shape.k, gemm_step)), packed_pitch(steps * gemm_step) {
  a = passes_of(shape.a, shape.m, shape.k, packed_pitch, direct);
  b = passes_of(shape.b, shape.n, shape.k, packed_pitch, direct);
}

bool GemmPlan::allows(const Tiling& tiling) const {
  if (tiling.splits < 1 || tiling.splits > steps || a.rows == 0 || b.rows == 0) return false;
  // The tiles of those kinds are the grid's y and z.
  constexpr Index most_tiles = 65535;
  if (tiling.splits_in_clusters() &&
      (tiling.splits > largest_cluster ||
       std::max(a.rows, b.rows) > most_tiles * std::min(tiling.rows(), tiling.columns())))
    return false;
  return (tiling.swapped ? a : b).major == Major::k || tiling.takes_mn_major_b();
}

Plan plan_tiling(const GemmShape& shape, const GemmKernel& kernel, const Tiling& tiling) {
  const GemmPlan plan(shape, tiling.kind == Tiling::direct);
  if (!plan.allows(tiling)) return Plan::decline("the operands do not allow this tiling");
  return Plan::accept(plan.scratch_bytes(tiling),
                      GemmLaunch{&kernel, tiling, plan.packed_bytes() > 0});
}

}  // namespace kiln::cuda
