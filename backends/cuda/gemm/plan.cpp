#include "gemm/plan.hpp"

namespace kiln::cuda {
namespace {

constexpr Index element_bytes = 2;

bool suits_tma(Index pitch_bytes, Index length) {
  return pitch_bytes % 16 == 0 && pitch_bytes >= element_bytes * length &&
         pitch_bytes < Index{1} << 40;
}

Passes passes_of(const GemmOperand& operand, Index rows, Index k, Index packed_pitch) {
  if (const Lines lines = lines_of(operand, rows, k); lines != Lines::none) return {rows, lines};
  constexpr Index whole_tiles = 256;
  Index most = gemm_scratch_share / (element_bytes * packed_pitch);
  if (most < rows && most > whole_tiles) most -= most % whole_tiles;
  most = std::min(most, rows);
  return {most, Lines::along_k, most * packed_pitch * element_bytes};
}

}  // namespace

Lines lines_of(const GemmOperand& operand, Index rows, Index k) {
  if (operand.address % 16 != 0) return Lines::none;
  if (operand.k_stride == 1 && suits_tma(operand.row_bytes, k)) return Lines::along_k;
  if (operand.row_bytes == element_bytes && suits_tma(element_bytes * operand.k_stride, rows))
    return Lines::across_rows;
  return Lines::none;
}

GemmPlan::GemmPlan(const GemmShape& shape)
    : steps(detail::ceil_div(shape.k, gemm_step)), packed_pitch(steps * gemm_step) {
  a = passes_of(shape.a, shape.m, shape.k, packed_pitch);
  b = passes_of(shape.b, shape.n, shape.k, packed_pitch);
}

bool GemmPlan::allows(const Tiling& tiling) const {
  if (tiling.splits < 1 || tiling.splits > steps || a.rows == 0 || b.rows == 0) return false;
  return (tiling.swapped ? a : b).lines == Lines::along_k || tiling.takes_right_across();
}

Plan plan_tiling(const GemmShape& shape, const GemmKernel& kernel, const Tiling& tiling) {
  const GemmPlan plan(shape);
  if (!plan.allows(tiling)) return Plan::decline("the operands do not allow this tiling");
  return Plan::accept(plan.scratch_bytes(tiling),
                      GemmLaunch{&kernel, tiling, plan.a.packed_bytes + plan.b.packed_bytes > 0});
}

}  // namespace kiln::cuda
