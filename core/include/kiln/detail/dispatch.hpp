#pragma once

// The route of every call. `Portable` is the operation's struct from portable/.

#include <cstdlib>
#include <kiln/base/checks.hpp>
#include <kiln/detail/backends.hpp>
#include <string>

namespace kiln::detail {

class Region {
 public:
  explicit Region(std::string_view name) : open_(Kokkos::Profiling::profileLibraryLoaded()) {
    if (open_) Kokkos::Profiling::pushRegion(std::string(name));
  }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() {
    if (open_) Kokkos::Profiling::popRegion();
  }

 private:
  bool open_;
};

inline bool environment_forces_portable() {
  const char* value = std::getenv("KILN_FORCE_PORTABLE");
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

// Empty unless the portable path is forced.
inline std::string_view why_portable(const Options& options) {
  if (options.path == Path::portable) return "Options::path forces it";
  return environment_forces_portable() ? "KILN_FORCE_PORTABLE forces it" : "";
}

inline void check(const Options& options) {
  Checker("kiln::Options").require(options.team_size >= 0, "team_size is ", options.team_size);
  Checker("kiln::Options")
      .require(options.simd >= Simd::automatic && options.simd <= Simd::none, "simd is ",
               static_cast<int>(options.simd));
}

template <class Portable, class Exec, class Problem>
Kernel choose(const Exec& exec, const Problem& problem, const Options& options) {
  check(problem);
  check(options);
  if (const auto reason = why_portable(options); !reason.empty()) return {Portable::name, reason};
  const Kernel offered = backend::offer(exec, problem);
  return offered.is_portable() ? Kernel{Portable::name, offered.reason} : offered;
}

template <class Portable, class Exec, class Problem>
void dispatch(const Exec& exec, const Problem& problem, const Options& options) {
  const Kernel kernel = choose<Portable>(exec, problem, options);
  const Region region(kernel.name);
  if (kernel.is_portable() || !backend::launch(exec, problem, options.workspace)) {
    Portable::run(exec, problem, options);
  }
}

// For an operation that no backend has a kernel for.
template <class Portable, class Exec, class Problem>
void run_portable(const Exec& exec, const Problem& problem, const Options& options) {
  check(problem);
  check(options);
  const Region region(Portable::name);
  Portable::run(exec, problem, options);
}

}  // namespace kiln::detail
