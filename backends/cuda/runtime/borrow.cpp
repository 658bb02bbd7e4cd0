#include <kiln/cuda/device.hpp>

#include "runtime/driver.hpp"
#include "runtime/table.hpp"

namespace kiln::cuda {
namespace {

constexpr std::string_view space = "kiln::cuda";

// No two allocations of a process have the same. 0 if nothing is allocated there.
unsigned long long allocation_id(void* address) {
  static auto* const ask =
      driver_function<decltype(cuPointerGetAttribute)>("cuPointerGetAttribute");
  unsigned long long id = 0;
  if (ask != nullptr) ask(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, CUdeviceptr(address));
  return id;
}

// Freeing it waits for the device. A reset frees it first, and its address may then be another's.
cudaError_t allocate_lasting(std::size_t bytes, std::shared_ptr<void>& memory) {
  void* address = nullptr;
  KILN_TRY(cudaMalloc(&address, bytes));
  memory.reset(address, [id = allocation_id(address)](void* owned) {
    const RelaxedCapture relaxed;
    if (allocation_id(owned) == id) cudaFree(owned);
  });
  return cudaSuccess;
}

cudaError_t allocate_in_order(cudaStream_t stream, std::size_t bytes,
                              std::shared_ptr<void>& memory) {
  void* address = nullptr;
  KILN_TRY(cudaMallocAsync(&address, bytes, stream));
  memory.reset(address, [stream](void* owned) {
    const RelaxedCapture relaxed;
    cudaFreeAsync(owned, stream);
  });
  return cudaSuccess;
}

// A workspace may outlive the stream, so its memory is not stream-ordered. It cannot grow during a
// capture, so the graph gets memory of its own.
cudaError_t allocate(cudaStream_t stream, int device, bool& keep, std::size_t bytes,
                     std::shared_ptr<void>& memory) {
  const RelaxedCapture relaxed;
  int has_pools = 0;
  KILN_TRY(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device));
  if (keep || has_pools == 0) {
    cudaStreamCaptureStatus capture{};
    KILN_TRY(cudaStreamIsCapturing(stream, &capture));
    if (capture == cudaStreamCaptureStatusNone) return allocate_lasting(bytes, memory);
    keep = false;
  }
  return has_pools != 0 ? allocate_in_order(stream, bytes, memory)
                        : cudaErrorStreamCaptureUnsupported;
}

}  // namespace

cudaError_t borrow(cudaStream_t stream, Workspace* workspace, Workspace::Part part,
                   std::size_t bytes, std::shared_ptr<void>& memory) {
  int device = 0;
  KILN_TRY(cudaGetDevice(&device));
  bool keep = workspace != nullptr;
  std::uint64_t context = 0;
  if (keep) {
    KILN_TRY(current_context(context));
    const Workspace::Block& block = workspace->block(part);
    if (block.fits(bytes, space, device) && block.context == context) {
      memory = block.memory;
      return cudaSuccess;
    }
  }
  if (const cudaError_t error = allocate(stream, device, keep, bytes, memory)) {
    cudaGetLastError();  // Reported here; the application's next check must not find it again.
    return error;
  }
  if (part == Workspace::Part::flags) KILN_TRY(cudaMemsetAsync(memory.get(), 0, bytes, stream));
  if (keep) workspace->block(part) = {memory, bytes, space, device, context};
  return cudaSuccess;
}

}  // namespace kiln::cuda
