// In a file of its own, so that a test program can link another in its place.

#include "runtime/device.hpp"
#include "runtime/table.hpp"

namespace kiln::cuda {

cudaError_t read_capability(int ordinal, int& capability) {
  int major = 0;
  int minor = 0;
  KILN_TRY(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal));
  KILN_TRY(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, ordinal));
  capability = 10 * major + minor;
#ifdef KILN_WITHOUT_SM100
  if (capability == 100) capability = 80;  // It has only the PTX for 8.0 to run.
#endif
  return cudaSuccess;
}

}  // namespace kiln::cuda
