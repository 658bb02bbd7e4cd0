// Compiles the Kokkos::Cuda adapter where Kokkos has no CUDA, against the two members that it uses.

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

namespace Kokkos {
struct Cuda {
  int device;
  int cuda_device() const { return device; }
  static cudaStream_t cuda_stream() { return nullptr; }
};
}  // namespace Kokkos

#include <kiln/cuda/kokkos_adapter.hpp>

// The linker sends the program's calls here, so that a test gets further than this without a GPU.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" cudaError_t __wrap_cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

namespace kiln::cuda {
namespace {

TEST(Adapter, AFailureThrowsAndNamesTheKernel) {
  const auto chosen = Backend::table<ops::Sum>().select(SumProblem<float, float>{}, {90, 132});
  EXPECT_NO_THROW(Backend::require(cudaSuccess, chosen));
  try {
    Backend::require(cudaErrorMemoryAllocation, chosen);
    ADD_FAILURE() << "the call returned";
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "kiln::cuda::sum: out of memory");
  }
}

TEST(Adapter, ADeviceThatCannotBeSelectedThrows) {
  const Kokkos::Cuda missing{1000};
  EXPECT_THROW(Backend(missing, {}), std::runtime_error);
  EXPECT_THROW(Backend::self_check(missing), std::runtime_error);
  EXPECT_THROW(Backend::borrow(missing, nullptr, Workspace::Part::scratch, 8), std::runtime_error);
}

}  // namespace
}  // namespace kiln::cuda
