// The selectors are pure functions, so these need no GPU.

#include <gtest/gtest.h>

#include <kiln/cuda/cuda.hpp>
#include <vector>

#include "cuda/devices.hpp"

namespace kiln::cuda {
namespace {

using Names = std::vector<std::string_view>;

std::vector<Choice> choices_on(const Device& device) {
  return {select_sum(1000, device),
          select_scan({1000}, device),
          select_gemv({1, 100, 4096, 32, 4}, device),
          select_gemm({64, 64, 64, 2, {128, 1, 0}, {128, 1, 0}}, device),
          select_cholesky({10, 500}, device),
          select_cholesky({10, 500, 4, Accuracy::fast}, device)};
}

// Without "kiln::cuda::", and without a GEMM's tiling. An empty name is the portable path.
Names kernels_on(const Device& device) {
  Names names;
  for (const Choice& choice : choices_on(device)) {
    EXPECT_EQ(choice.kernel.empty(), !choice);
    std::string_view name = choice ? choice.kernel.substr(sizeof("kiln::cuda::") - 1) : "";
    if (name.find("gemm_") != name.npos) name = name.substr(0, name.find('_'));
    names.push_back(name);
  }
  return names;
}

// Code for sm_90a runs on that capability alone, and code for sm_100f on its family.
TEST(Selectors, EachCapabilityGetsOnlyKernelsThatAreBuiltForIt) {
  for (const int capability : {80, 86, 89, 101, 110}) {
    EXPECT_EQ(kernels_on({capability, 100}),
              (Names{"sum", "scan", "gemv_16_byte", "sm80::gemm", "sm80::cholesky_tiles",
                     "sm80::cholesky_fast_tiles"}))
        << capability;
  }
  for (const int capability : {120, 121})
    EXPECT_EQ(kernels_on({capability, 100})[2], "sm120::gemv_32_byte");
  EXPECT_EQ(kernels_on(h100), (Names{"sum", "scan", "gemv_16_byte", "sm90::gemm",
                                     "sm90::cholesky_tiles", "sm90::cholesky_fast_tiles"}));
  if (!has_sm100) return;
  EXPECT_EQ(kernels_on(b200),
            (Names{"sm100::sum", "sm100::scan", "sm100::gemv_32_byte", "sm100::gemm",
                   "sm100::cholesky_tiles", "sm100::cholesky_fast_tiles"}));
  EXPECT_EQ(kernels_on(b300), kernels_on(b200));
}

TEST(Selectors, AB300GetsNoProductsOfBytesAndNoFloatsInFp64) {
  EXPECT_EQ(select_cholesky({1, 16384, 8}, b200).kernel, "kiln::cuda::sm100::cholesky_residues");
  EXPECT_EQ(select_cholesky({1, 16384, 8}, b300).kernel, "kiln::cuda::sm100::cholesky_tiles");
  for (const Index n : {40, 100, 1000}) {
    const auto a = row_major(static_cast<float*>(nullptr), 50, n, n);
    EXPECT_EQ(choose(TrsmProblem<float>{a, block(a, 0, 0, n, 1)}, b300).kernel,
              "kiln::cuda::sm100::trsm_tiles");
    EXPECT_EQ(choose(SyrkProblem<float>{a, a}, b300).kernel, "kiln::cuda::sm100::syrk_tiles");
    EXPECT_EQ(choose(BatchedGemmProblem<float, float>{a, a, a}, b300).kernel,
              n < 64 ? "" : "kiln::cuda::sm100::batched_gemm_tiles");
  }
}

TEST(Selectors, PairsWaitForTheSelfCheck) {
  const GemmShape large{8192, 8192, 8192, 2, {16384, 1, 0}, {16384, 1, 0}};
  for (Device device : {b200, b300}) {
    const Choice before = select_gemm(large, device);
    EXPECT_EQ(before.kernel, "kiln::cuda::sm100::gemm_128x256_multicast");
    EXPECT_EQ(before.reason,
              "kiln::cuda::sm100::paired_gemm serves once kiln::self_check has passed it");
    device.is_checked = true;
    EXPECT_EQ(select_gemm(large, device).kernel, "kiln::cuda::sm100::paired_gemm_256x256");
    EXPECT_EQ(select_gemm(large, device).reason, "");
    const Retirement failed{"kiln::cuda::sm100::paired_gemm", nullptr};
    device.retirements = &failed;
    EXPECT_EQ(select_gemm(large, device).kernel, before.kernel);
  }
}

TEST(Selectors, SolvesGoByOrderWidthAndTheRateOfFp64) {
  EXPECT_EQ(select_solve({1000, 128, 15}, h100).kernel, "kiln::cuda::solve_staged");
  EXPECT_EQ(select_solve({1000, 8, 500}, h100).kernel, "kiln::cuda::solve_staged");
  EXPECT_EQ(select_solve({1000, 32, 9}, h100).kernel, "kiln::cuda::solve_tiles");
  EXPECT_EQ(select_solve({1000, 33, 16}, h100).kernel, "kiln::cuda::solve_tiles");
  EXPECT_EQ(select_solve({1, 129, 1}, b200).kernel, "kiln::cuda::solve_tiles");
  EXPECT_EQ(select_solve({1000, 33, 16}, consumer).kernel, "kiln::cuda::solve_staged");
  EXPECT_EQ(select_solve({1, 129, 1, 8}, consumer).kernel, "kiln::cuda::solve_tiles");
  EXPECT_EQ(select_solve({1, 129, 1, 4}, consumer).kernel, "kiln::cuda::solve_tiles");
  EXPECT_FALSE(select_solve({1 << 20, 4, 1 << 20}, h100));
  EXPECT_FALSE(select_solve({1, 4, 1}, {75, 40}));
  EXPECT_EQ(select_logdet(5, consumer).kernel, "kiln::cuda::logdet");
}

TEST(Selectors, EveryTileKernelTakesIrregularBatches) {
  CholeskyShape shape{10, 129};
  shape.irregular = true;
  Device retired = h100;
  retired.retired = bit_of(KernelId::sm90_cholesky_tiles);
  EXPECT_EQ(select_cholesky(shape, h100).kernel, "kiln::cuda::sm90::cholesky_tiles");
  EXPECT_EQ(select_cholesky(shape, {80, 108}).kernel, "kiln::cuda::sm80::cholesky_tiles");
  EXPECT_EQ(select_cholesky(shape, retired).kernel, "kiln::cuda::sm80::cholesky_tiles");
}

TEST(Selectors, AMixedBatchKeepsToTheBoundOnScratchMemory) {
  std::vector<int> orders(5000, 129);
  orders[7] = 4000;
  const std::vector<MixedMember> sorted = largest_first(mixed_members(orders));
  CholeskyProblem<double> p;
  p.mixed = MixedOrders::of(nullptr, sorted.data(), 5000);
  EXPECT_GT(workspace_bytes(p, h100), 0U);
  EXPECT_LE(workspace_bytes(p, h100), p.mixed.entries * sizeof(double) + (64 << 20));
}

TEST(Selectors, ARetiredKernelGivesWayToTheNextAndIsNamed) {
  if (!has_sm100) GTEST_SKIP() << "the build has no kernels for Blackwell";
  Device device = b200;
  const Names before = kernels_on(device);
  for (const KernelId kernel :
       {KernelId::sm100_sum, KernelId::sm100_scan, KernelId::sm100_gemv_32_byte,
        KernelId::sm100_gemm, KernelId::sm100_cholesky_tiles, KernelId::sm100_cholesky_fast_tiles})
    device.retired |= bit_of(kernel);
  EXPECT_EQ(kernels_on(device), (Names{"sum", "scan", "sm100::gemv_16_byte", "sm80::gemm",
                                       "sm80::cholesky_tiles", "sm80::cholesky_fast_tiles"}));
  for (const std::uint64_t retired : {device.retired, ~std::uint64_t{0}}) {
    device.retired = retired;
    for (std::size_t i = 0; i < before.size(); ++i) {
      EXPECT_EQ(choices_on(device)[i].reason,
                "kiln::cuda::" + std::string(before[i]) + " is retired: it failed the self-check");
    }
  }
  // The kernels that have no bit are left.
  EXPECT_EQ(kernels_on(device), (Names{"", "", "", "sm80::gemm", "", "sm80::cholesky_fast_tiles"}));

  device.retired = bit_of(KernelId::sm100_cholesky_fast_tiles);
  EXPECT_EQ(kernels_on(device).back(), "sm100::cholesky_tiles");
}

TEST(Selectors, BlackwellLoads32BytesOnlyWhereTheyAreAligned) {
  if (!has_sm100) GTEST_SKIP() << "the build has no kernels for Blackwell";
  const auto gemv = [](const GemvShape& shape) { return select_gemv(shape, b200).kernel; };
  for (const GemvShape& shape : {GemvShape{1, 9, 4096, 16, 4}, GemvShape{1, 9, 4096, 32, 2},
                                 GemvShape{1, 9, 4128, 32, 4}, GemvShape{1, 9, 1024, 32, 4}})
    EXPECT_EQ(gemv(shape), "kiln::cuda::sm100::gemv_16_byte");
  EXPECT_EQ(gemv({1, 9, 4112, 32, 4}), "kiln::cuda::sm100::gemv_8_byte");
  EXPECT_EQ(gemv({1, 9, 4096, 32, 4, true}), "kiln::cuda::gemv_8_byte");
  EXPECT_EQ(gemv({1, 9, 4096, 32, 4, false, true}), "kiln::cuda::gemv_16_byte");

  alignas(32) float x[16]{};
  const auto sum = [&](int first, Index stride) {
    return choose(SumProblem<float, float>{{x + first, {4}, {stride}}, &x[15]}, b200).kernel;
  };
  EXPECT_EQ(sum(0, 1), "kiln::cuda::sm100::sum");
  EXPECT_EQ(sum(4, 1), "kiln::cuda::sum");
  EXPECT_EQ(sum(0, 2), "kiln::cuda::sum");
}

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

TEST(Selectors, GemvNeedsTilesAndUnquantisedVectorsOnSixteenBytes) {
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

TEST(Selectors, AnUpdateRunsWhereTheTileKernelIsInService) {
  EXPECT_EQ(select_update(h100).kernel, "kiln::cuda::sm90::update_tiles");
  EXPECT_EQ(select_update(b200).kernel, "kiln::cuda::sm100::update_tiles");
  for (const Device& device : {a100, Device{90, 132, bit_of(KernelId::sm90_cholesky_tiles)},
                               Device{100, 148, bit_of(KernelId::sm100_cholesky_tiles)}})
    EXPECT_EQ(select_update(device).kernel, "kiln::cuda::sm80::update_tiles");
  EXPECT_FALSE(select_update({80, 108, bit_of(KernelId::cholesky_blocked)}));
}

TEST(Selectors, WorkBeyondOneGridIsDeclined) {
  EXPECT_TRUE(select_sum(Index{1} << 36, h100));
  EXPECT_FALSE(select_sum(Index{1} << 50, h100));
  EXPECT_FALSE(select_scan({Index{1} << 50}, h100));
  EXPECT_FALSE(select_cholesky({Index{1} << 32, 1}, h100));
  EXPECT_FALSE(select_gemv({Index{1} << 16, Index{1} << 16, 16, 16, 2}, h100));
}

TEST(KokkosFreeInterface, RefusesBadArgumentsBeforeItLooksForADevice) {
  float value = 0;
  const Status status = launch(SumProblem<float, float>{{&value, {-3}, {1}}, &value}, nullptr);
  EXPECT_EQ(status.code, Status::failed);
  EXPECT_EQ(status.error, cudaErrorInvalidValue);
  EXPECT_EQ(status.message,
            "kiln::sum: x has extent -3 and stride 1 at index 0; neither may be negative");
}

}  // namespace
}  // namespace kiln::cuda
