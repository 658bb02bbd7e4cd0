#include "runtime/device.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <map>
#include <mutex>
#include <sstream>

#include "runtime/table.hpp"

namespace kiln::cuda {

// These are never destroyed, so that a call from another static's destructor still finds them.
Findings& findings_on(int ordinal) {
  static auto& by_device = *new std::map<int, Findings>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return by_device[ordinal];
}

const std::vector<std::string>& names_to_retire() {
  static const auto& names = *[] {
    const char* const given = std::getenv("KILN_RETIRE");
    std::string text = given == nullptr ? "" : given;
    std::replace(text.begin(), text.end(), ',', ' ');
    std::istringstream words(text);
    return new std::vector<std::string>(std::istream_iterator<std::string>(words), {});
  }();
  return names;
}

bool names_row(std::string_view name, std::string_view row) {
  if (name.substr(0, row.size()) != row) return false;
  name.remove_prefix(row.size());
  return name.empty() || (name.size() > 1 && name[0] == '_' && '0' <= name[1] && name[1] <= '9');
}

void retire(int ordinal, std::string_view kernel) {
  std::atomic<const Retirement*>& latest = findings_on(ordinal).retirements;
  auto* const entry = new Retirement{kernel, latest};
  while (!latest.compare_exchange_weak(entry->earlier, entry)) {
  }
}

std::string_view why_retired(const Device& device, std::string_view kernel) {
  for (const std::string& name : names_to_retire()) {
    if (names_row(name, kernel))
      return dispatch::lasting(std::string(kernel) + " is retired: KILN_RETIRE names it");
  }
  if (device.retired == 0 && device.retirements == nullptr) return {};
  // A program may set and clear the bits, so they decide for the kernels that have one.
  const std::uint64_t bit = released_bit(kernel);
  bool is_retired = (device.retired & bit) != 0;
  for (const Retirement* each = device.retirements; bit == 0 && each != nullptr;
       each = each->earlier)
    is_retired |= each->kernel == kernel;
  if (!is_retired) return {};
  return dispatch::lasting(std::string(kernel) + " is retired: it failed the self-check");
}

std::string_view why_unchecked(const Device& device, std::string_view kernel) {
  if (device.is_checked) return {};
  return dispatch::lasting(std::string(kernel) + " serves once kiln::self_check has passed it");
}

cudaError_t current_device(Device& device) {
  thread_local int known_ordinal = -1;
  thread_local Device known;
  thread_local const Findings* findings = nullptr;
  int ordinal = 0;
  KILN_TRY(cudaGetDevice(&ordinal));
  if (ordinal != known_ordinal) {
    Device facts;
    KILN_TRY(read_capability(ordinal, facts.capability));
    KILN_TRY(
        cudaDeviceGetAttribute(&facts.multiprocessors, cudaDevAttrMultiProcessorCount, ordinal));
    known = facts;
    findings = &findings_on(ordinal);
    known_ordinal = ordinal;
  }
  device = known;
  device.is_checked = findings->is_checked;
  device.retirements = findings->retirements;
  for (const Retirement* each = device.retirements; each != nullptr; each = each->earlier)
    device.retired |= released_bit(each->kernel);
  return cudaSuccess;
}

}  // namespace kiln::cuda
