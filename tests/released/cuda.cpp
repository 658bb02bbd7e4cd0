// The plain CUDA interface, as released. Nothing here needs a GPU.

#include <gtest/gtest.h>

#include <kiln/cuda/cuda.hpp>

namespace released {
namespace {

namespace cuda = kiln::cuda;
using kiln::row_major;

template <class Problem>
void expect_refusal(const Problem& problem) {
  kiln::Workspace workspace;
  const cuda::Status status = cuda::launch(problem, cudaStream_t{}, &workspace);
  EXPECT_EQ(status.code, cuda::Status::failed);
  EXPECT_EQ(status.error, cudaErrorInvalidValue);
  EXPECT_EQ(status.message.rfind("kiln::", 0), 0U) << status.message;
}

// Each has extents that disagree, or no memory.
TEST(Released, EveryProblemCanBeLaunched) {
  float reals[64] = {};
  kiln::half halves[64] = {};
  std::uint8_t bytes[64] = {};
  int info = 0;
  const auto wide = row_major(reals, 1, 2, 3);
  const auto y = row_major(reals + 32, 1, 5);
  expect_refusal(kiln::CholeskyProblem<float>{wide, wide, row_major(&info, 1)});
  expect_refusal(kiln::CholeskySolveProblem<float>{wide, row_major(reals + 32, 1, 2, 1)});
  expect_refusal(kiln::CholeskyLogdetProblem<float>{wide, row_major(reals + 32, 1)});
  expect_refusal(kiln::GemmProblem<kiln::half, float>{
      row_major(halves, 2, 3), kiln::transposed(row_major(halves, 2, 3)), y, 1, 0});
  const auto values = row_major(bytes, 1, 2, 8), scales = row_major(bytes + 16, 1, 2, 1);
  expect_refusal(kiln::GemvProblem<float>{values, scales, row_major(bytes + 32, 1, 8),
                                          row_major(bytes + 40, 1, 1), y});
  expect_refusal(
      kiln::WeightGemvProblem<kiln::half, float>{{values, scales}, row_major(halves, 1, 16), y});
  expect_refusal(kiln::SumProblem<float, float>{row_major(reals, 2), nullptr});
  expect_refusal(kiln::ScanProblem<float, float>{kiln::ScanKind::exclusive, row_major(reals, 2),
                                                 row_major(reals + 32, 3)});
  expect_refusal(kiln::UpdateProblem<float>{row_major(reals, 2, 3), row_major(reals, 2, 4), y,
                                            kiln::IndexSet{}, kiln::IndexSet{}});
}

TEST(Released, SelectorsTakeShapes) {
  cuda::Device h100{90, 132};
  const cuda::CholeskyShape shape{4, 1024, sizeof(float), kiln::Accuracy::fast};
  const cuda::Choice choice = cuda::select_cholesky(shape, h100);
  EXPECT_EQ(choice.variant, static_cast<int>(cuda::CholeskyVariant::fast_tiles));
  EXPECT_EQ(cuda::plan_cholesky(shape, choice).group, 4);
  EXPECT_EQ(cuda::select_solve({1, 8, 1}, h100).variant,
            static_cast<int>(cuda::SolveVariant::staged));
  EXPECT_EQ(cuda::select_logdet(1, h100).kernel, "kiln::cuda::logdet");
  EXPECT_EQ(cuda::select_update(h100).kernel, "kiln::cuda::sm90::update_tiles");
  EXPECT_TRUE(cuda::select_gemm({64, 64, 64, 2, {128, 1, 0}, {128, 1, 0}}, h100));
  EXPECT_EQ(cuda::select_gemv({1, 64, 64, 16, 4}, h100).kernel, "kiln::cuda::gemv_16_byte");
  EXPECT_EQ(cuda::select_scan({100}, h100).kernel, "kiln::cuda::scan");
  EXPECT_EQ(cuda::select_sum(100, h100).kernel, "kiln::cuda::sum");
  h100.retired = cuda::bit_of(cuda::KernelId::sum);
  EXPECT_FALSE(cuda::select_sum(100, h100, false));
  static_assert(static_cast<int>(cuda::KernelId::logdet) == 20 && cuda::kernel_count > 20);
}

TEST(Released, CholeskyStatesItsWorkspace) {
  std::vector<float> entries(200 * 200);
  int info = 0;
  const auto a = row_major(entries.data(), 1, 1, 200 * 200);
  kiln::CholeskyProblem<float> problem{a, a, row_major(&info, 1)};
  const auto members = kiln::largest_first(kiln::mixed_members({200}));
  problem.mixed = kiln::MixedOrders::of(members.data(), members.data(), 1);
  EXPECT_GT(cuda::workspace_bytes(problem, cuda::Device{90, 132}), 0U);
  EXPECT_EQ(cuda::workspace_bytes(problem, cuda::Device{75, 40}), 0U);
}

// Volatile, so that the linker must find the function.
template <class Signature>
bool is_linked(Signature* function) {
  Signature* const volatile address = function;
  return address != nullptr;
}

TEST(Released, TheRestLinksWithItsSignatures) {
  using Sum = cudaError_t(const kiln::SumProblem<float, float>&, const cuda::Queue&);
  using Scan = cudaError_t(const kiln::ScanProblem<float, float>&, const cuda::Queue&);
  using Gemm = cudaError_t(const kiln::GemmProblem<kiln::half, float>&, int, const cuda::Queue&);
  using Cholesky =
      cudaError_t(const kiln::CholeskyProblem<double>&, const cuda::Choice&, const cuda::Queue&);
  EXPECT_TRUE(is_linked<Sum>(cuda::enqueue_sum) && is_linked<Sum>(cuda::sm100::enqueue_sum));
  EXPECT_TRUE(is_linked<Scan>(cuda::enqueue_scan) && is_linked<Scan>(cuda::sm100::enqueue_scan));
  EXPECT_TRUE(is_linked<Gemm>(cuda::enqueue_gemm) && is_linked<Gemm>(cuda::sm90::enqueue_gemm));
  EXPECT_TRUE(is_linked<Cholesky>(cuda::enqueue));
  EXPECT_TRUE(is_linked<cudaError_t(cuda::Device&)>(cuda::current_device));
  EXPECT_TRUE(is_linked<cuda::Status(cudaStream_t, kiln::SelfCheckReport&)>(cuda::self_check));
}

}  // namespace
}  // namespace released
