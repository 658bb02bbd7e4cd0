#include <cstdlib>
#include <kiln/host/backend.hpp>
#include <stdexcept>

#include "runtime/microkernels.hpp"

#ifdef KILN_HOST_X86
#include <cpuid.h>
#elif defined(KILN_HOST_ARM) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace kiln::host {
namespace {

bool has_avx2() {
#ifdef KILN_HOST_X86
  // The builtins also ask whether the system saves the registers, but not all of them know F16C.
  __builtin_cpu_init();
  unsigned leaf[4] = {};
  __get_cpuid(1, &leaf[0], &leaf[1], &leaf[2], &leaf[3]);
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         (leaf[2] & bit_F16C) != 0;
#else
  return false;
#endif
}

bool has_avx512() {
#ifdef KILN_HOST_X86
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
#else
  return false;
#endif
}

#ifdef KILN_HOST_ARM
constexpr bool has_neon = true;
#else
constexpr bool has_neon = false;
#endif

struct InstructionSet {
  Simd simd;
  std::string_view name;
  bool is_usable;
};

// One that the processor lacks gives way to the next in this list.
const auto& instruction_sets() {
  static const InstructionSet sets[] = {
      {Simd::automatic, "automatic", false}, {Simd::avx512, "avx512", has_avx512()},
      {Simd::avx2, "avx2", has_avx2()},      {Simd::neon, "neon", has_neon},
      {Simd::plain, "plain", true},          {Simd::none, "none", true}};
  return sets;
}

Simd named_by_environment() {
  const char* value = std::getenv("KILN_HOST_SIMD");
  if (value == nullptr || *value == '\0') return Simd::automatic;
  std::string names;
  for (const InstructionSet& set : instruction_sets()) {
    if (set.name == value) return set.simd;
    names += (names.empty() ? "" : set.simd == Simd::none ? " or " : ", ") + std::string(set.name);
  }
  throw std::invalid_argument("kiln: KILN_HOST_SIMD is \"" + std::string(value) +
                              "\"; it must be " + names);
}

}  // namespace

bool has_byte_dot_products() {
#ifdef __ARM_FEATURE_DOTPROD
  return true;
#elif defined(KILN_HOST_ARM) && defined(__linux__)
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

Simd resolve(Simd wanted) {
  if (wanted == Simd::automatic) wanted = named_by_environment();
  bool reached = false;
  for (const InstructionSet& set : instruction_sets()) {
    reached |= set.simd == wanted;
    if (reached && set.is_usable) return set.simd;
  }
  return Simd::plain;
}

std::string_view name_of(Simd simd) {
  for (const InstructionSet& set : instruction_sets()) {
    if (set.simd == simd) return set.name;
  }
  return "unknown";
}

}  // namespace kiln::host
