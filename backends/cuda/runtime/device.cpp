#include <kiln/cuda/runtime.hpp>

#include "runtime/try.hpp"

namespace kiln::cuda {

cudaError_t current_device(Device& device) {
  thread_local int known_ordinal = -1;
  thread_local Device known;
  int ordinal = 0;
  KILN_TRY(cudaGetDevice(&ordinal));
  if (ordinal != known_ordinal) {
    int major = 0;
    int minor = 0;
    int multiprocessors = 0;
    KILN_TRY(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal));
    KILN_TRY(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, ordinal));
    KILN_TRY(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, ordinal));
    known = {10 * major + minor, multiprocessors};
    known_ordinal = ordinal;
  }
  device = known;
  return cudaSuccess;
}

}  // namespace kiln::cuda
