// The selectors are pure functions, so these need no GPU.

#include <gtest/gtest.h>

#include <kiln/cuda/cuda.hpp>

namespace kiln::cuda {
namespace {

constexpr Device h100{90, 132};

TEST(Selectors, GenericKernelsServeEveryDeviceFromAmpereOn) {
  for (const int capability : {70, 75, 80, 86, 89, 90, 100, 103, 120}) {
    const Device device{capability, 100};
    for (const Choice& choice :
         {select_sum(1000, device), select_scan({1000}, device), select_cholesky({10, 500}, device),
          select_gemv({1, 100, 64, 16, 2}, device)}) {
      EXPECT_EQ(static_cast<bool>(choice), capability >= 80) << capability;
      EXPECT_NE(choice.kernel.empty(), choice.reason.empty());
    }
  }
}

TEST(Selectors, CholeskyGoesByOrder) {
  const auto kernel = [](Index n) { return select_cholesky({7, n}, h100).kernel; };
  for (const Index n : {0, 1, 32}) EXPECT_EQ(kernel(n), "kiln::cuda::cholesky_registers");
  for (const Index n : {33, 128}) EXPECT_EQ(kernel(n), "kiln::cuda::cholesky_one_tile");
  for (const Index n : {129, 47000}) EXPECT_EQ(kernel(n), "kiln::cuda::sm90::cholesky_tiles");
  for (const int capability : {80, 89, 100, 120})
    EXPECT_EQ(select_cholesky({7, 129}, {capability, 100}).kernel, "kiln::cuda::cholesky_blocked");
}

TEST(Selectors, FastCholeskyIsForFloatTilesOnly) {
  const auto kernel = [](Index n, int element_bytes) {
    return select_cholesky({7, n, element_bytes, Accuracy::fast}, h100).kernel;
  };
  EXPECT_EQ(kernel(129, 4), "kiln::cuda::sm90::cholesky_fast_tiles");
  EXPECT_EQ(kernel(129, 8), "kiln::cuda::sm90::cholesky_tiles");
  EXPECT_EQ(kernel(128, 4), "kiln::cuda::cholesky_one_tile");
}

TEST(Selectors, GemvLoadsAsWideAsAlignmentAllows) {
  EXPECT_EQ(select_gemv({1, 10, 64, 16, 2}, h100).kernel, "kiln::cuda::gemv_16_byte");
  EXPECT_EQ(select_gemv({1, 10, 48, 16, 2}, h100).kernel, "kiln::cuda::gemv_8_byte");
  EXPECT_EQ(select_gemv({1, 10, 64, 8, 2}, h100).kernel, "kiln::cuda::gemv_8_byte");
  EXPECT_EQ(select_gemv({1, 10, 64, 16, 1}, h100).kernel, "kiln::cuda::gemv_8_byte");
  EXPECT_EQ(select_gemv({1, 10, 64, 16, 2, true}, h100).kernel, "kiln::cuda::gemv_8_byte");
  EXPECT_FALSE(select_gemv({1, 10, 64, 4, 2}, h100));
  EXPECT_FALSE(select_gemv({1, 10, 64, 16, 0}, h100));
}

TEST(Selectors, GemvNeedsTilesAndPlainVectorsOnSixteenBytes) {
  alignas(16) const std::uint8_t bytes[16]{};
  alignas(16) const half halves[8]{};
  const auto takes = [&](int scale_offset, int x_offset) {
    const Nvfp4Array<const std::uint8_t> a{row_major(bytes, 1, 1, 8),
                                           row_major(bytes + scale_offset, 1, 128, 4),
                                           {{}, ScaleLayout::tiled}};
    return static_cast<bool>(
        choose(WeightGemvProblem<half, half>{a, row_major(halves + x_offset, 1, 16), {}}, h100));
  };
  EXPECT_TRUE(takes(0, 0));
  EXPECT_FALSE(takes(8, 0));
  EXPECT_FALSE(takes(0, 4));
}

TEST(Selectors, WorkBeyondOneGridIsDeclined) {
  EXPECT_TRUE(select_sum(Index{1} << 36, h100));
  EXPECT_FALSE(select_sum(Index{1} << 50, h100));
  EXPECT_FALSE(select_scan({Index{1} << 50}, h100));
  EXPECT_FALSE(select_cholesky({Index{1} << 32, 1}, h100));
  EXPECT_FALSE(select_gemv({Index{1} << 16, Index{1} << 16, 16, 16, 2}, h100));
}

TEST(PlainInterface, RefusesBadArgumentsBeforeItLooksForADevice) {
  float value = 0;
  const Status status = launch(SumProblem<float, float>{{&value, {-3}, {1}}, &value}, nullptr);
  EXPECT_EQ(status.code, Status::failed);
  EXPECT_EQ(status.error, cudaErrorInvalidValue);
  EXPECT_EQ(status.message,
            "kiln::sum: x has extent -3 and stride 1 at index 0; neither may be negative");
}

}  // namespace
}  // namespace kiln::cuda
