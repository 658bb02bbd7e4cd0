#include "runtime/select.hpp"

#include <array>
#include <map>

#include "gemm/cost.hpp"

namespace kiln::cuda {
namespace {

std::string spell(const Tiling& tiling, bool packed) {
  constexpr const char* clustering[] = {"", "_paired", "_paired", "_quad"};
  return std::string(name_of(tiling.blackwell ? KernelId::sm100_gemm : KernelId::sm90_gemm)) + "_" +
         std::to_string(tiling.rows()) + "x" + std::to_string(tiling.columns()) +
         (tiling.swapped ? "_swapped" : "") + clustering[tiling.shared] +
         (tiling.splits > 1 ? "_split" : "") + (packed ? "_packed" : "");
}

// A choice holds only a view of its name, so every name lives as long as the program.
std::string_view lasting_name(Tiling tiling, bool packed) {
  using Names = std::map<std::pair<int, bool>, std::string>;
  static const Names& names = *[] {
    auto* const all = new Names;
    for (const int capability : {90, 100}) {
      for (Tiling each : unsplit_tilings(capability)) {
        for (each.splits = 1; each.splits <= 2; ++each.splits) {
          for (const bool packs : {false, true})
            (*all)[{each.variant(), packs}] = spell(each, packs);
        }
      }
    }
    return all;
  }();
  tiling.splits = std::min(tiling.splits, 2);
  return names.at({tiling.variant(), packed});
}

Choice choose_afresh(const GemmShape& shape, const Device& device) {
  const GemmPlan plan(shape);
  if (plan.a.rows == 0 || plan.b.rows == 0)
    return decline("TMA cannot read an operand, and its rows are too long to pack");
  const auto cheapest = device.capability == 100 ? sm100::cheapest_tiling : sm90::cheapest_tiling;
  const Tiling tiling = cheapest(shape, plan, device.multiprocessors);
  return {
      lasting_name(tiling, plan.a.packed_bytes + plan.b.packed_bytes > 0), {}, tiling.variant()};
}

// The search takes longer than a launch, so each thread remembers its last few answers.
Choice choose_or_recall(const GemmShape& shape, const Device& device) {
  const auto aligned = [](const GemmOperand& operand) { return Index{operand.address % 16 == 0}; };
  const std::array<Index, 11> question{shape.m,           shape.n,
                                       shape.k,           shape.a.row_bytes,
                                       shape.a.k_stride,  aligned(shape.a),
                                       shape.b.row_bytes, shape.b.k_stride,
                                       aligned(shape.b),  device.multiprocessors,
                                       device.capability};
  thread_local std::array<std::pair<std::array<Index, 11>, Choice>, 16> answers{};
  thread_local std::size_t asked = 0;
  for (const auto& [known, choice] : answers) {
    if (known == question) return choice;
  }
  return (answers[asked++ % answers.size()] = {question, choose_afresh(shape, device)}).second;
}

}  // namespace

Choice select_gemm(const GemmShape& shape, const Device& device) {
  if (shape.input_bytes != 2) return decline("the kernel takes half and bfloat16 only");
  if (device.capability != 90 && device.capability != 100)
    return decline("the kernels are built for compute capabilities 9.0 and 10.0 only");
  const KernelId kernel = device.capability == 100 ? KernelId::sm100_gemm : KernelId::sm90_gemm;
  if (const Choice choice = first_in_service(device, {{kernel}}); !choice) return choice;
  if (shape.m == 0 || shape.n == 0 || shape.k == 0) return decline("there is nothing to multiply");
  if (std::max({shape.m, shape.n, shape.k}) > INT_MAX / 2)
    return decline("an extent is too large for TMA");
  // Tiles are counted in an int, and no tiling has over twice as many as this one.
  if (detail::ceil_div(shape.m, 32) * detail::ceil_div(shape.n, 32) > max_blocks / 2)
    return too_large;
  return choose_or_recall(shape, device);
}

}  // namespace kiln::cuda
