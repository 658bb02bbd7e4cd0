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

namespace kiln::detail::device {
namespace {

TEST(Adapter, AFailureThrowsAndDoesNotFallBack) {
  try {
    launch(Kokkos::Cuda{0}, SumProblem<float, float>{}, nullptr);
    ADD_FAILURE() << "the call returned";
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "kiln::sum: result is not allocated");
  }
}

TEST(Adapter, ADeviceThatCannotBeSelectedThrows) {
  const Kokkos::Cuda missing{1000};
  float values[2] = {};
  const SumProblem<float, float> problem{row_major(values, 1), &values[1]};
  EXPECT_THROW(offer(missing, problem), std::runtime_error);
  EXPECT_THROW(launch(missing, problem, nullptr), std::runtime_error);
  EXPECT_THROW(workspace_bytes(missing, CholeskyProblem<float>{}), std::runtime_error);
  EXPECT_THROW(self_check(missing), std::runtime_error);
  EXPECT_THROW(borrow(missing, nullptr, Workspace::Part::scratch, 8), std::runtime_error);
}

}  // namespace
}  // namespace kiln::detail::device
