#include "runtime/select.hpp"

namespace kiln::cuda {
namespace {

// A choice holds only views, so this text is constant. The kernel's name is its first word.
std::string_view why_retired(KernelId kernel) {
#define KILN_RETIRED(name) "kiln::cuda::" name " is retired: it failed the self-check"
  switch (kernel) {
    // clang-format off
    case KernelId::sum: return KILN_RETIRED("sum");
    case KernelId::scan: return KILN_RETIRED("scan");
    case KernelId::gemv_8_byte: return KILN_RETIRED("gemv_8_byte");
    case KernelId::gemv_16_byte: return KILN_RETIRED("gemv_16_byte");
    case KernelId::cholesky_registers: return KILN_RETIRED("cholesky_registers");
    case KernelId::cholesky_one_tile: return KILN_RETIRED("cholesky_one_tile");
    case KernelId::cholesky_blocked: return KILN_RETIRED("cholesky_blocked");
    case KernelId::sm90_cholesky_tiles: return KILN_RETIRED("sm90::cholesky_tiles");
    case KernelId::sm90_cholesky_fast_tiles: return KILN_RETIRED("sm90::cholesky_fast_tiles");
    case KernelId::sm90_gemm: return KILN_RETIRED("sm90::gemm");
    case KernelId::sm100_sum: return KILN_RETIRED("sm100::sum");
    case KernelId::sm100_scan: return KILN_RETIRED("sm100::scan");
    case KernelId::sm100_gemv_8_byte: return KILN_RETIRED("sm100::gemv_8_byte");
    case KernelId::sm100_gemv_16_byte: return KILN_RETIRED("sm100::gemv_16_byte");
    case KernelId::sm100_gemv_32_byte: return KILN_RETIRED("sm100::gemv_32_byte");
    case KernelId::sm100_cholesky_tiles: return KILN_RETIRED("sm100::cholesky_tiles");
    case KernelId::sm100_cholesky_fast_tiles: return KILN_RETIRED("sm100::cholesky_fast_tiles");
    case KernelId::sm100_gemm: return KILN_RETIRED("sm100::gemm");
    case KernelId::solve_staged: return KILN_RETIRED("solve_staged");
    case KernelId::solve_tiles: return KILN_RETIRED("solve_tiles");
    case KernelId::logdet: return KILN_RETIRED("logdet");
    case KernelId::sm90_update_tiles: return KILN_RETIRED("sm90::update_tiles");
    case KernelId::sm100_update_tiles: return KILN_RETIRED("sm100::update_tiles");
      // clang-format on
  }
#undef KILN_RETIRED
  return {};
}

}  // namespace

std::string_view name_of(KernelId kernel) {
  const std::string_view text = why_retired(kernel);
  return text.substr(0, text.find(' '));
}

Choice first_in_service(const Device& device, std::initializer_list<Candidate> candidates) {
  std::string_view reason;
  for (const Candidate& candidate : candidates) {
    if (!candidate.suits) continue;
    if ((device.retired & bit_of(candidate.kernel)) == 0)
      return {name_of(candidate.kernel), reason, candidate.variant};
    if (reason.empty()) reason = why_retired(candidate.kernel);
  }
  return decline(reason);
}

}  // namespace kiln::cuda
