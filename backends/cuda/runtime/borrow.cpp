#include <kiln/cuda/runtime.hpp>

#include "runtime/try.hpp"

namespace kiln::cuda {

cudaError_t borrow(cudaStream_t stream, Workspace* workspace, Workspace::Part part,
                   std::size_t bytes, std::shared_ptr<void>& memory) {
  constexpr std::string_view space = "kiln::cuda";
  int device = 0;
  bool keep = workspace != nullptr;
  if (keep) {
    KILN_TRY(cudaGetDevice(&device));
    if (const Workspace::Block& block = workspace->block(part); block.fits(bytes, space, device)) {
      memory = block.memory;
      return cudaSuccess;
    }
    // A workspace cannot grow during a capture, so the graph gets memory of its own.
    cudaStreamCaptureStatus capture{};
    KILN_TRY(cudaStreamIsCapturing(stream, &capture));
    keep = capture == cudaStreamCaptureStatusNone;
  }

  // A workspace may outlive the stream, so its memory is not stream-ordered.
  void* address = nullptr;
  if (const cudaError_t error =
          keep ? cudaMalloc(&address, bytes) : cudaMallocAsync(&address, bytes, stream)) {
    cudaGetLastError();  // Reported here; a later check of the application's must not find it
                         // again.
    return error;
  }
  memory.reset(address, [keep, stream](void* owned) {
    keep ? cudaFree(owned) : cudaFreeAsync(owned, stream);
  });
  if (part == Workspace::Part::flags) KILN_TRY(cudaMemsetAsync(address, 0, bytes, stream));
  if (keep) workspace->block(part) = {memory, bytes, space, device};
  return cudaSuccess;
}

}  // namespace kiln::cuda
