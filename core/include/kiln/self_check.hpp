#pragma once

#include <kiln/base/self_check_report.hpp>
#include <kiln/detail/views.hpp>
#include <kiln/dispatch/dispatcher.hpp>

namespace kiln {

/// Runs known answers through every hand-written kernel for the device of `exec`, waits for `exec`,
/// and reports. A kernel that answers wrongly or cannot start is retired on that device until the
/// process ends: later calls take the next kernel or the portable path, and the kernel queries say
/// why. Blackwell's paired kernels serve only once it has passed them. Nothing runs unless the path
/// is automatic. Throws if a kernel traps, memory runs out, or KILN_RETIRE names no kernel.
template <class Exec>
SelfCheckReport self_check(const Exec& exec, const Options& options = {}) {
  static_assert(detail::is_instance<Exec>,
                "kiln::self_check: exec must be an execution space instance");
  dispatch::check(options);
  const dispatch::Region region([] { return "kiln::self_check"; });
  SelfCheckReport report;
  if constexpr (!detail::is_host<Exec> && dispatch::is_compiled<dispatch::PlaceOf<Exec>>) {
    if (options.path == Path::automatic && !dispatch::environment_forces_portable())
      report = dispatch::self_check_compiled(exec);
  }
  detail::fence(exec, "kiln::self_check");
  return report;
}

}  // namespace kiln
