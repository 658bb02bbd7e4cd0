#include <cstdlib>
#include <stdexcept>
#include <string>

#include "forms.hpp"

#ifdef KILN_HOST_X86
#include <cpuid.h>
#endif

namespace kiln::host {
namespace {

constexpr std::pair<Simd, std::string_view> names[] = {{Simd::automatic, "automatic"},
                                                       {Simd::avx512, "avx512"},
                                                       {Simd::avx2, "avx2"},
                                                       {Simd::plain, "plain"},
                                                       {Simd::none, "none"}};

Simd widest() {
#ifdef KILN_HOST_X86
  // The builtins also ask whether the system saves the registers, but not all of them know F16C.
  __builtin_cpu_init();
  unsigned leaf[4] = {};
  __get_cpuid(1, &leaf[0], &leaf[1], &leaf[2], &leaf[3]);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      (leaf[2] & bit_F16C) != 0) {
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return wide ? Simd::avx512 : Simd::avx2;
  }
#endif
  return Simd::plain;
}

Simd named_by_environment() {
  const char* value = std::getenv("KILN_HOST_SIMD");
  if (value == nullptr || *value == '\0') return Simd::automatic;
  for (const auto& [form, name] : names) {
    if (name == value) return form;
  }
  throw std::invalid_argument("kiln: KILN_HOST_SIMD is \"" + std::string(value) +
                              "\"; it must be automatic, avx512, avx2, plain or none");
}

}  // namespace

Simd resolve(Simd wanted) {
  static const Simd best = widest();
  return std::max(best, wanted == Simd::automatic ? named_by_environment() : wanted);
}

std::string_view name_of(Simd form) {
  for (const auto& [known, name] : names) {
    if (known == form) return name;
  }
  return "unknown";
}

const Loops* loops(Simd wanted) {
  switch (resolve(wanted)) {
#ifdef KILN_HOST_X86
    case Simd::avx512:
      return &avx512_loops();
    case Simd::avx2:
      return &avx2_loops();
#endif
    case Simd::none:
      return nullptr;
    default:
      return &plain_loops();
  }
}

}  // namespace kiln::host
