#include "runtime/device.hpp"

#include <map>
#include <mutex>

#include "runtime/table.hpp"

namespace kiln::cuda {

std::atomic<const Retirement*>& retirements_on(int ordinal) {
  // Never destroyed, so that a call from another static's destructor still finds it.
  static auto& by_device = *new std::map<int, std::atomic<const Retirement*>>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return by_device.try_emplace(ordinal, nullptr).first->second;
}

void retire(int ordinal, std::string_view kernel) {
  std::atomic<const Retirement*>& latest = retirements_on(ordinal);
  auto* const entry = new Retirement{kernel, latest};
  while (!latest.compare_exchange_weak(entry->earlier, entry)) {
  }
}

std::string_view why_retired(const Device& device, std::string_view kernel) {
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

cudaError_t current_device(Device& device) {
  thread_local int known_ordinal = -1;
  thread_local Device known;
  thread_local const std::atomic<const Retirement*>* retirements = nullptr;
  int ordinal = 0;
  KILN_TRY(cudaGetDevice(&ordinal));
  if (ordinal != known_ordinal) {
    Device facts;
    KILN_TRY(read_capability(ordinal, facts.capability));
    KILN_TRY(
        cudaDeviceGetAttribute(&facts.multiprocessors, cudaDevAttrMultiProcessorCount, ordinal));
    known = facts;
    retirements = &retirements_on(ordinal);
    known_ordinal = ordinal;
  }
  device = known;
  device.retirements = *retirements;
  for (const Retirement* each = device.retirements; each != nullptr; each = each->earlier)
    device.retired |= released_bit(each->kernel);
  return cudaSuccess;
}

}  // namespace kiln::cuda
