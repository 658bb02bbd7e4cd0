#include "runtime/attributes.hpp"

#include <array>
#include <cstdint>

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

// This is not remembered: the driver forgets it when the device is reset.
cudaError_t allow_shared_bytes(const void* kernel, int bytes) {
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
}

}  // namespace kiln::cuda
