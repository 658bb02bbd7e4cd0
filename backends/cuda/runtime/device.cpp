#include "runtime/device.hpp"

#include <map>
#include <mutex>

#include "runtime/try.hpp"

namespace kiln::cuda {

std::atomic<std::uint64_t>& retired_on(int ordinal) {
  // Never destroyed, so that a call from another static's destructor still finds it.
  static auto& by_device = *new std::map<int, std::atomic<std::uint64_t>>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return by_device.try_emplace(ordinal, 0).first->second;
}

cudaError_t current_device(Device& device) {
  thread_local int known_ordinal = -1;
  thread_local Device known;
  thread_local const std::atomic<std::uint64_t>* retired = nullptr;
  int ordinal = 0;
  KILN_TRY(cudaGetDevice(&ordinal));
  if (ordinal != known_ordinal) {
    Device facts;
    KILN_TRY(read_capability(ordinal, facts.capability));
    KILN_TRY(
        cudaDeviceGetAttribute(&facts.multiprocessors, cudaDevAttrMultiProcessorCount, ordinal));
    known = facts;
    retired = &retired_on(ordinal);
    known_ordinal = ordinal;
  }
  device = known;
  device.retired = *retired;
  return cudaSuccess;
}

}  // namespace kiln::cuda
