// In a file of its own, so that a test program can link another in its place.

#include <algorithm>

#include "runtime/device.hpp"
#include "runtime/table.hpp"

namespace kiln::cuda {

cudaError_t read_capability(int ordinal, int& capability) {
  int major = 0;
  int minor = 0;
  KILN_TRY(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal));
  KILN_TRY(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, ordinal));
  capability = 10 * major + minor;
  if (capability < KILN_OLDEST_CAPABILITY) capability = std::min(capability, 75);
    // A device whose own kernels are not built counts as the older one that is most like it.
#ifdef KILN_WITHOUT_SM90
  if (capability == 90) capability = 80;
#endif
#ifdef KILN_WITHOUT_SM100
  if (capability == 100) capability = 80;
#endif
#if defined(KILN_WITHOUT_SM100) || defined(KILN_WITHOUT_FAMILIES)
  if (capability != 100 && in_family_100({capability})) capability = 87;
#endif
#ifdef KILN_WITHOUT_SM120
  if (capability / 10 == 12) capability = 89;
#endif
  return cudaSuccess;
}

}  // namespace kiln::cuda
