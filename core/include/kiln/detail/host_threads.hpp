#pragma once

// How Kiln's work gets onto a host's threads, whatever the application has done to their settings.

#include <cfenv>
#include <kiln/base/strided.hpp>
#include <kiln/detail/space.hpp>
#include <string>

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

// Calls `body(team)` for `teams` teams of one thread each. Unlike a TeamPolicy, a RangePolicy runs
// them all however many threads it gets, and shares no scratch memory with other callers.
template <class Exec, class Body>
void for_each_host_team(const char* label, const Exec& exec, Index teams, const Body& body) {
  const auto run = [=](Index team) {
    const DefaultFloatingPoint environment;
    body(team);
  };
  if (runs_on_calling_thread<Exec>()) {
    for (Index team = 0; team < teams; ++team) run(team);
  } else if (teams > 0) {
    Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>> policy(exec, 0, teams);
    Kokkos::parallel_for(std::string(label), policy.set_chunk_size(1), run);
  }
}

}  // namespace kiln::detail
