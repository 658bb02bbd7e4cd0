#include "cases/cholesky.hpp"
#include "support/cuda_check.hpp"

namespace kiln::support {
namespace {

// Its kernel needs leave to use more than the usual shared memory.
bool factors_a_large_matrix() {
  constexpr Index n = 300;
  const auto target = make_cuda_target();
  const Array<float, 3> a(*target, {1, n, n});
  const Array<int, 1> info(*target, {1});
  target->run(CholeskyProblem<float>{*a.set(make_matrix<float>(Family::dense, n, 1)), *a, *info},
              nullptr);
  return info.get()[0] == 0;
}

// In a process of its own, since a reset ends every stream.
TEST(Reset, KernelsStillStartAfterIt) {
  if (!make_cuda_target()) GTEST_SKIP() << "there is no GPU";
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  const auto twice = [] {
    return factors_a_large_matrix() && cudaDeviceReset() == cudaSuccess && factors_a_large_matrix();
  };
  EXPECT_EXIT(std::exit(twice() ? 0 : 1), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace kiln::support
