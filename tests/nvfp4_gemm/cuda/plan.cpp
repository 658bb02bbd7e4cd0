// The selector is a pure function, so these need no GPU.

#include <gtest/gtest.h>

#include <kiln/cuda/cuda.hpp>

#include "cuda/devices.hpp"
#include "support/random.hpp"

namespace kiln::cuda {
namespace {

Nvfp4GemmProblem<half, half> layer_of(Index tokens, Index n, Index k) {
  const std::uint8_t* const bytes = nullptr;
  half* const numbers = nullptr;
  return {row_major(numbers, tokens, k),
          {row_major(bytes, 1, n, k / 2), row_major(bytes, 1, n, k / 16), {}},
          row_major(numbers, tokens, n)};
}

TEST(Nvfp4Plan, TheKernelFollowsTheTokensAndTheDevice) {
  const auto name = [](Index tokens, Index k, const Device& device) {
    return choose(layer_of(tokens, 28672, k), device).kernel;
  };
  EXPECT_EQ(name(16, 4096, h100), "kiln::cuda::nvfp4_gemm_few_tokens");
  EXPECT_EQ(name(8, 14336, h100), "kiln::cuda::nvfp4_gemm_few_tokens");
  EXPECT_EQ(name(16, 14336, h100), "kiln::cuda::sm90::nvfp4_gemm_16x256");
  EXPECT_EQ(name(16, 14336, a100), "kiln::cuda::nvfp4_gemm_few_tokens");
  EXPECT_EQ(name(64, 4096, h100), "kiln::cuda::sm90::nvfp4_gemm_64x256");
  EXPECT_EQ(name(2048, 4096, h100), "kiln::cuda::sm90::nvfp4_gemm_256x128");
  EXPECT_EQ(name(64, 4112, h100), "kiln::cuda::nvfp4_gemm_few_tokens");
  for (const Device& device : {a100, consumer})
    EXPECT_EQ(name(2048, 4096, device), "kiln::cuda::sm80::nvfp4_gemm_128x128");
  if (!has_sm100) return;
  for (const Device& device : {b200, b300})
    EXPECT_EQ(name(2048, 4096, device), "kiln::cuda::sm100::nvfp4_gemm_192x128");
}

TEST(Nvfp4Plan, ABatchOfMatricesIsRefused) {
  auto p = layer_of(2, 5, 32);
  p.w = detail::with_batch(p.w, 2);
  const Status status = launch(p, nullptr);
  EXPECT_EQ(status.error, cudaErrorInvalidValue);
  EXPECT_NE(status.message.find("b.values holds 2 matrices"), std::string::npos) << status.message;
}

TEST(Nvfp4Plan, EveryShapeHasAKernelAndNeedsUnder64MiB) {
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    const auto extent = [&](Index i, int bits) {
      const std::uint64_t random = support::random_bits(seed, i);
      return 1 + static_cast<Index>((random >> 8) % (std::uint64_t{2} << random % bits));
    };
    const auto p =
        layer_of(extent(0, 16), extent(1, 17), (seed % 4 == 0 ? 16 : 64) * extent(2, 14));
    const Device device{seed % 3 == 0 ? 86 : 90, static_cast<int>(extent(3, 8))};
    ASSERT_TRUE(choose(p, device)) << seed;
    EXPECT_LT(workspace_bytes(p, device), 64U << 20) << seed;
  }
}

}  // namespace
}  // namespace kiln::cuda
