#include <array>

#include "blocks/pairs.hpp"
#include "gemm/launch.hpp"
#include "gemm/real.hpp"
#include "gemm/sm100/configs.hpp"
#include "gemm/sm80/configs.hpp"
#include "gemm/sm90/configs.hpp"

namespace kiln::cuda {
namespace {

GemmShape shape_of(Any<ops::Gemm> problem) {
  return problem.visit([](const auto& p) { return gemm_shape(p); });
}

Plan search(const GemmKernel& kernel, const GemmShape& shape, const Device& device) {
  const GemmPlan plan(shape);
  if (plan.a.rows == 0 || plan.b.rows == 0)
    return Plan::decline("TMA cannot read an operand, and its rows are too long to pack");
  return plan_tiling(shape, kernel, kernel.cheapest_tiling(shape, plan, device));
}

// The search takes longer than a launch, so each thread remembers its last few answers.
template <const GemmKernel& Kernel>
Plan search_or_recall(const GemmShape& shape, const Device& device) {
  const auto aligned = [](const GemmOperand& operand) { return Index{operand.address % 16 == 0}; };
  const std::array<Index, 11> question{shape.m,           shape.n,
                                       shape.k,           shape.a.row_bytes,
                                       shape.a.k_stride,  aligned(shape.a),
                                       shape.b.row_bytes, shape.b.k_stride,
                                       aligned(shape.b),  device.multiprocessors,
                                       device.capability};
  thread_local std::array<std::pair<std::array<Index, 11>, Plan>, 16> answers{};
  thread_local std::size_t asked = 0;
  for (const auto& [known, plan] : answers) {
    if (known == question) return plan;
  }
  return (answers[asked++ % answers.size()] = {question, search(Kernel, shape, device)}).second;
}

template <const GemmKernel& Kernel>
Plan plan(Any<ops::Gemm> problem, const Device& device) {
  const GemmShape shape = shape_of(problem);
  if (shape.input_bytes != 2) return Plan::accept().only_if(false);
  if (shape.m == 0 || shape.n == 0 || shape.k == 0)
    return Plan::decline("there is nothing to multiply");
  if (std::max({shape.m, shape.n, shape.k}) > INT_MAX / 2)
    return Plan::decline("an extent is too large for TMA");
  // Tiles are counted in an int, and no tiling has over twice as many as this one.
  if (detail::ceil_div(shape.m, 32) * detail::ceil_div(shape.n, 32) > max_blocks / 2)
    return too_large();
  return search_or_recall<Kernel>(shape, device);
}

// It takes the products for which a pair beats every tiling of single blocks.
template <const GemmKernel& Kernel>
Plan plan_pairs(Any<ops::Gemm> problem, const Device& device) {
  const Plan best = plan<Kernel>(problem, device);
  return best.only_if(best.parameters<GemmLaunch>().tiling.kind == Tiling::cta_pair);
}

std::string suffix(const Plan& plan) {
  constexpr const char* clustering[] = {"", "_paired", "_paired", "_quad"};
  constexpr const char* kinds[] = {"", "_short", "_direct", ""};
  const auto [kernel, tiling, packs] = plan.parameters<GemmLaunch>();
  return "_" + std::to_string(tiling.rows()) + "x" + std::to_string(tiling.columns()) +
         kinds[tiling.kind] + (tiling.swapped ? "_swapped" : "") + clustering[tiling.shared] +
         (tiling.splits > 1 ? "_split" : "") + (packs ? "_packed" : "");
}

// Here "paired" means a CTA pair, whose tile is that of both blocks.
std::string blackwell_suffix(const Plan& plan) {
  const auto [kernel, tiling, packs] = plan.parameters<GemmLaunch>();
  const int blocks = tiling.kind == Tiling::cta_pair ? 2 : 1;
  return "_" + std::to_string(blocks * tiling.rows()) + "x" + std::to_string(tiling.columns()) +
         (tiling.swapped ? "_swapped" : "") +
         (tiling.patch_rows() * tiling.patch_columns() > blocks ? "_multicast" : "") +
         (tiling.splits > 1 ? "_split" : "") + (packs ? "_packed" : "");
}

constexpr GemmKernel hopper{"kiln::cuda::sm90::gemm", sm90::unsplit_tilings, sm90::cheapest_tiling};
constexpr GemmKernel blackwell{"kiln::cuda::sm100::gemm", sm100::unsplit_tilings,
                               sm100::cheapest_tiling};
constexpr GemmKernel pairs{"kiln::cuda::sm100::paired_gemm", sm100::paired_tilings,
                           sm100::cheapest_with_pairs};
constexpr GemmKernel ampere{"kiln::cuda::sm80::gemm", sm80::unsplit_tilings, sm80::cheapest_tiling};

constexpr Row<ops::Gemm> rows[] = {
    {hopper.name, exactly<90>, plan<hopper>, gemm::launch<sm90::multiply_tiles>, suffix},
    once_checked<ops::Gemm>({pairs.name, in_family_100, plan_pairs<pairs>,
                             gemm::launch<sm100::multiply_tiles>, blackwell_suffix}),
    {blackwell.name, in_family_100, plan<blackwell>, gemm::launch<sm100::multiply_tiles>,
     blackwell_suffix},
    {ampere.name, since<80>, plan<ampere>, gemm::launch<sm80::multiply_tiles>, suffix},
    {"kiln::cuda::sm90::real_gemm_tiles", exactly<90>, real_gemm::plan_tiles,
     real_gemm::launch_tiles<sm90::launch_gemm_tiles>},
    once_checked<ops::Gemm>({"kiln::cuda::sm100::paired_real_gemm_tiles", in_family_100,
                             real_gemm::plan_paired_tiles,
                             real_gemm::launch_tiles<sm100::launch_paired_gemm_tiles>}),
    {"kiln::cuda::sm100::real_gemm_tiles", in_family_100, real_gemm::plan_tiles,
     real_gemm::launch_tiles<sm100::launch_gemm_tiles>},
    {"kiln::cuda::sm80::real_gemm_tiles", exactly<80>, real_gemm::plan_tiles,
     real_gemm::launch_tiles<sm80::launch_gemm_tiles>},
    {"kiln::cuda::real_gemm_fragments", since<80>, real_gemm::plan_fragments,
     real_gemm::launch_fragments, real_gemm::fragments_suffix},
};

}  // namespace

template <>
Table<ops::Gemm> table<ops::Gemm>() {
  return {rows, too_old<ops::Gemm>};
}

}  // namespace kiln::cuda
