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

namespace kiln::detail::device {
namespace {

TEST(Adapter, AFailureThrowsAndDoesNotFallBack) {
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
