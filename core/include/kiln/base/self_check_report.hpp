#pragma once

#include <algorithm>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// What `self_check` found.
struct SelfCheckReport {
  struct Entry {
    std::string_view kernel;  ///< A GEMM's name stands for all of its configurations.
    std::string fault;        ///< Empty if it gave every known answer. Otherwise it is retired.
  };

  std::vector<Entry> kernels;  ///< Empty where only the portable path runs.

  bool passed() const {
    return std::all_of(kernels.begin(), kernels.end(),
                       [](const Entry& entry) { return entry.fault.empty(); });
  }

  /// A line for each kernel.
  friend std::ostream& operator<<(std::ostream& out, const SelfCheckReport& report) {
    for (const Entry& entry : report.kernels)
      out << entry.kernel << (entry.fault.empty() ? ": passed" : ": retired; ") << entry.fault
          << '\n';
    return out;
  }
};

}  // namespace kiln
