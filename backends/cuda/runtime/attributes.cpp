#include "runtime/attributes.hpp"

#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include "runtime/driver.hpp"

namespace kiln::cuda {
namespace {

struct Loaded {
  bool takes_turns = false;
  std::atomic<int> shared_bytes{0};
};

// By default the driver loads a kernel at its first use. If memory runs out then, it fails that
// kernel and others with "unknown error" until the process ends (driver 580). So it is not asked
// to.
cudaError_t check_room_to_load() {
  constexpr std::size_t room = std::size_t{16} << 20;
  static auto* const ask =
      driver_function<decltype(cuModuleGetLoadingMode)>("cuModuleGetLoadingMode");
  CUmoduleLoadingMode mode = CU_MODULE_LAZY_LOADING;
  if (ask != nullptr && ask(&mode) == CUDA_SUCCESS && mode == CU_MODULE_EAGER_LOADING)
    return cudaSuccess;
  std::size_t free = 0;
  std::size_t total = 0;
  KILN_TRY(cudaMemGetInfo(&free, &total));
  return free < room ? cudaErrorMemoryAllocation : cudaSuccess;
}

using Key = std::pair<const void*, std::uint64_t>;  // A kernel in a context.

cudaError_t find_or_load(const Key& key, Loaded*& loaded) {
  // Never destroyed, so that a call from another static's destructor still finds it.
  static auto& all = *new std::map<Key, Loaded>;
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  auto found = all.find(key);
  if (found == all.end()) {
    lock.unlock();  // Loading may wait for the device.
    const RelaxedCapture relaxed;
    KILN_TRY(check_room_to_load());
    cudaFuncAttributes code{};
    KILN_TRY(cudaFuncGetAttributes(&code, key.first));
    lock.lock();
    const auto [place, is_new] = all.try_emplace(key);
    if (is_new) place->second.takes_turns = code.ptxVersion >= 90;
    found = place;
  }
  loaded = &found->second;
  return cudaSuccess;
}

// Asking the driver takes a good part of a launch, so each thread remembers its answers.
cudaError_t find(const void* kernel, Loaded*& loaded) {
  thread_local std::array<std::pair<Key, Loaded*>, 61> recent{};
  Key key{kernel, 0};
  KILN_TRY(current_context(key.second));
  auto& [known, answer] =
      recent[(reinterpret_cast<std::uintptr_t>(kernel) + key.second) % recent.size()];
  if (known != key) {
    KILN_TRY(find_or_load(key, answer));
    known = key;
  }
  loaded = answer;
  return cudaSuccess;
}

}  // namespace

cudaError_t load_kernel(const void* kernel, bool& takes_turns) {
  Loaded* loaded = nullptr;
  KILN_TRY(find(kernel, loaded));
  takes_turns = loaded->takes_turns;
  return cudaSuccess;
}

cudaError_t allow_shared_bytes(const void* kernel, int bytes) {
  Loaded* loaded = nullptr;
  KILN_TRY(find(kernel, loaded));
  if (loaded->shared_bytes == bytes) return cudaSuccess;
  KILN_TRY(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  loaded->shared_bytes = bytes;
  return cudaSuccess;
}

}  // namespace kiln::cuda
