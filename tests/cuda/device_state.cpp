// A device that has been reset, is full, or has no memory pools. Each case has a process of its
// own.

#include <kiln/cuda/cuda.hpp>

#include "cholesky/fixture.hpp"
#include "support/cuda_check.hpp"

namespace {
bool hides_memory_pools = false;
}

// The linker sends the program's calls through this.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" cudaError_t __real_cudaDeviceGetAttribute(int*, cudaDeviceAttr, int);
extern "C" cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr name, int device) {
  const cudaError_t error = __real_cudaDeviceGetAttribute(value, name, device);
  if (hides_memory_pools && name == cudaDevAttrMemoryPoolsSupported) *value = 0;
  return error;
}
// NOLINTEND(bugprone-reserved-identifier)

namespace kiln::support {
namespace {

// Its kernel needs scratch memory, and leave to use more than the usual shared memory.
struct LargeMatrix {
  static constexpr Index n = 300;
  std::unique_ptr<Target> target = make_cuda_target();
  Array<float, 3> a{*target, {1, n, n}};
  Array<int, 1> info{*target, {1}};

  CholeskyProblem<float> problem() const {
    return {*a.set(make_matrix<float>(Family::dense, n, 1)), *a, *info.fill(-7)};
  }

  bool is_factored(Workspace* workspace = nullptr) const {
    target->run(problem(), workspace);
    return info.get()[0] == 0;
  }
};

class DeviceState : public testing::Test {
 protected:
  void SetUp() override {
    if (!make_cuda_target()) GTEST_SKIP() << "there is no GPU";
    testing::GTEST_FLAG(death_test_style) = "threadsafe";
  }

  template <class Check>
  static void expect_in_a_new_process(const Check& holds) {
    EXPECT_EXIT(std::exit(holds() ? 0 : 1), testing::ExitedWithCode(0), "");
  }
};

TEST_F(DeviceState, KernelsAndWorkspacesOutliveAReset) {
  expect_in_a_new_process([] {
    Workspace workspace;
    if (!LargeMatrix().is_factored(&workspace)) return false;
    if (cudaDeviceReset() != cudaSuccess) return false;
    // These take the addresses that the workspace had.
    const LargeMatrix matrix;
    const Array<int, 1> bystander(*matrix.target, {1 << 18});
    bystander.fill(5);
    return matrix.is_factored(&workspace) && bystander.get() == std::vector(1 << 18, 5);
  });
}

TEST_F(DeviceState, WithoutMemoryPoolsScratchIsAllocatedPlainly) {
  expect_in_a_new_process([] {
    hides_memory_pools = true;
    const bool factored = LargeMatrix().is_factored();
    cudaMemPool_t pool = nullptr;
    std::uint64_t most = 1;
    check_cuda(cudaDeviceGetMemPool(&pool, 0));
    check_cuda(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most));
    return factored && most == 0;
  });
}

using LargeDeviceState = DeviceState;

TEST_F(LargeDeviceState, AKernelsFirstUseOnAFullDeviceCanBeRepeated) {
  if (std::getenv("KILN_LARGE_TESTS") == nullptr) GTEST_SKIP() << "this fills the GPU's memory";
  setenv("CUDA_MODULE_LOADING", "LAZY", 1);
  expect_in_a_new_process([] {
    const LargeMatrix matrix;
    const CholeskyProblem<float> problem = matrix.problem();
    Workspace workspace;
    matrix.target->reserve(workspace, matrix.target->workspace_bytes(problem));
    std::vector<void*> filling;
    for (std::size_t bytes = std::size_t{1} << 36; bytes >= 512;) {
      if (cudaMalloc(&filling.emplace_back(), bytes) != cudaSuccess) bytes /= 2;
    }
    cudaGetLastError();
    const cudaError_t error = cuda::launch(problem, nullptr, &workspace).error;
    for (void* memory : filling) cudaFree(memory);
    return error == cudaErrorMemoryAllocation && matrix.is_factored(&workspace);
  });
}

TEST(Gpu, IsPresent) {
  const auto target = make_cuda_target();
  if (!target) GTEST_SKIP() << "there is no GPU, so no case that needs one is run";
  EXPECT_GT(target->capability(), 0);
}

}  // namespace
}  // namespace kiln::support
