#pragma once

// Kiln's work on a host's threads does not depend on what the application has done to their
// settings.

#include <cfenv>
#include <kiln/detail/space.hpp>

namespace kiln::detail {

// While it lives, this thread rounds to nearest, keeps subnormal numbers and traps on nothing.
// Linking with -ffast-math flushes subnormal numbers, and a bad pivot makes NaNs on its way to
// `info`.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() : callers_(enter()) {}
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { restore(callers_); }

 private:
#ifdef __x86_64__
  // The MXCSR register, since the fesetenv of Intel's compilers leaves flushing as it is.
  using Settings = unsigned;
  static void restore(const Settings& settings) {
    asm volatile("ldmxcsr %0" : : "m"(settings) : "memory");
  }
  static Settings enter() {
    constexpr Settings all_traps_masked = 0x1F80;
    Settings before = 0;
    asm volatile("stmxcsr %0" : "=m"(before));
    restore(all_traps_masked);
    return before;
  }
#else
  using Settings = std::fenv_t;
  static void restore(const Settings& settings) { std::fesetenv(&settings); }
  static Settings enter() {
    Settings before{};
    std::fegetenv(&before);
    std::fesetenv(FE_DFL_ENV);
    return before;
  }
#endif

  Settings callers_;
};

// While it lives, OpenMP gives a parallel region all the threads that it asks for. Kokkos's
// TeamPolicy silently skips the teams of any that are missing.
class FixedThreadCount {
#ifdef KOKKOS_ENABLE_OPENMP
 public:
  FixedThreadCount() { omp_set_dynamic(0); }
  FixedThreadCount(const FixedThreadCount&) = delete;
  FixedThreadCount& operator=(const FixedThreadCount&) = delete;
  ~FixedThreadCount() { omp_set_dynamic(was_dynamic_); }

 private:
  int was_dynamic_ = omp_get_dynamic();
#endif
};

}  // namespace kiln::detail
