#include "runtime/attributes.hpp"

#include <array>
#include <cstdint>
#include <tuple>

#include "runtime/driver.hpp"
#include "runtime/try.hpp"

namespace kiln::cuda {

// Asking the driver takes a good part of a launch, so each thread remembers its answers.
cudaError_t can_take_turns(const void* kernel, bool& can) {
  struct Answer {
    const void* kernel;
    int device;
    bool can;
  };
  thread_local std::array<Answer, 61> answers{};
  int device = 0;
  KILN_TRY(cudaGetDevice(&device));
  Answer& known = answers[(reinterpret_cast<std::uintptr_t>(kernel) + device) % answers.size()];
  if (known.kernel != kernel || known.device != device) {
    cudaFuncAttributes code{};
    KILN_TRY(cudaFuncGetAttributes(&code, kernel));
    known = {kernel, device, code.ptxVersion >= 90};
  }
  can = known.can;
  return cudaSuccess;
}

// The driver forgets this when the device is reset, so it is remembered by the context's unique
// number.
cudaError_t allow_shared_bytes(const void* kernel, int bytes) {
  static auto* const identify = driver_function<decltype(cuCtxGetId)>("cuCtxGetId");
  using Setting = std::tuple<const void*, unsigned long long, int>;
  thread_local std::array<Setting, 61> settings{};
  unsigned long long context = 0;
  const bool has_context = identify != nullptr && identify(nullptr, &context) == CUDA_SUCCESS;
  const Setting wanted{kernel, context, bytes};
  Setting& known = settings[(reinterpret_cast<std::uintptr_t>(kernel) + context) % settings.size()];
  if (has_context && known == wanted) return cudaSuccess;
  KILN_TRY(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  if (has_context) known = wanted;
  return cudaSuccess;
}

}  // namespace kiln::cuda
