#include "nvfp4_gemm/fixture.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(Nvfp4Gemm, Nvfp4GemmFixture);

TEST_P(Nvfp4Gemm, RandomBytesAroundEveryEdge) {
  for_each_activation([&](auto in) {
    using In = decltype(in);
    int turn = 0;
    for (const Index tokens : {1, 2, 7, 9, 16, 17, 33, 70})
      check_random<In>({tokens, 19, 320, turn++ % 2 == 0});
    for (const Index n : {1, 15, 16, 33, 129, 290})
      check_random<In>({n % 2 == 0 ? 18 : 3, n, 256, turn++ % 3 == 0});
    for (const Index k : {16, 48, 192, 272, 576, 2064, 2368, 4160})
      check_random<In>({k % 3 == 0 ? 20 : 5, 21, k, turn++ % 2 == 0});
  });
}

TEST_P(Nvfp4Gemm, SixteenBitOutputs) {
  for (const Index tokens : {4, 37}) {
    check_random<half, half>({tokens, 37, 512});
    check_random<bfloat16, bfloat16>({tokens, 37, 512, true});
    check_random<Nvfp4Activations, half>({tokens, 37, 256});
    check_random<half, bfloat16>({tokens, 37, 80});
  }
}

TEST_P(Nvfp4Gemm, EveryByteAndScaleCode) {
  for_each_activation([&](auto in) { expect_every_byte_and_scale<decltype(in)>(2, 32); });
  expect_every_byte_and_scale<half>(17, 256);
}

TEST_P(Nvfp4Gemm, EveryLayoutOfEachOperand) {
  for (const Layout layout : all_layouts) {
    for (const Index tokens : {3, 19}) {
      Layer l{tokens, 21, 256, tokens == 3};
      l.x_layout = l.y_layout = layout;
      check_random<half>(l);
      check_random<Nvfp4Activations>(l);
      l.w_layout = layout;
      check_random<bfloat16>(l);
    }
  }
}

TEST_P(Nvfp4Gemm, GlobalScalesOfEveryShape) {
  constexpr Index n = 37;
  for (const Index tokens : {3, 18}) {
    for (const Index each : {0, 1, 2}) {
      Layer l{tokens, n, 256, each == 1};
      l.w_global = {
          random_values<float>(n, 6), {each > 0 ? 1 : 0, each == 2 ? n : each}, tokens == 3};
      l.x_global = {random_values<float>(tokens, 7),
                    {each > 0 ? 1 : 0, each == 2 ? tokens : each},
                    each == 1};
      check_random<Nvfp4Activations>(l);
      check_random<bfloat16>(l);
    }
  }
}

TEST_P(Nvfp4Gemm, AlphaAndBeta) {
  for (const Index tokens : {1, 5, 40}) {
    Layer l{tokens, 17, 256};
    l.alpha = -0.5;
    EXPECT_EQ(gemm<half>(l), std::vector<float>(tokens * 17, -128));
    l.beta = 3;
    l.y.assign(l.y.size(), 2);
    EXPECT_EQ(doubles(gemm<Nvfp4Activations, half>(l)), std::vector<double>(tokens * 17, -122));
  }
}

TEST_P(Nvfp4Gemm, WithNothingToAddOnlyBetaActs) {
  for (const Index k : {0, 32}) {
    Layer l{3, 5, k};
    l.alpha = k == 0 ? 1 : 0;
    l.beta = 2;
    l.x.assign(l.x.size(), not_a_number);
    l.y.assign(15, 4);
    for (const float entry : gemm<half>(l)) EXPECT_EQ(entry, 8);
  }
  EXPECT_TRUE(gemm<half>({0, 3, 16}).empty());
  EXPECT_TRUE(gemm<Nvfp4Activations>({3, 0, 16}).empty());
}

TEST_P(Nvfp4Gemm, TheLargestScalesDoNotOverflowBeforeTheGlobalScale) {
  for (const Index tokens : {2, 17}) {
    Layer l{tokens, 16, 256};
    l.w_values.assign(l.w_values.size(), 0x77);
    l.x_values.assign(l.x_values.size(), 0x77);
    l.w_scales.assign(l.w_scales.size(), 0x7E);
    l.x_scales.assign(l.x_scales.size(), 0x7E);
    l.w_global = {{0x1p-18F}};
    EXPECT_EQ(doubles(gemm<Nvfp4Activations, half>(l)), std::vector<double>(tokens * 16, 7056));
  }
}

// A last step that k does not fill overlaps the one before.
TEST_P(Nvfp4Gemm, AnInfinityReachesOnlyItsOwnToken) {
  for (const Index tokens : {2, 18}) {
    for (const Index k : {80, 320}) {
      Layer l{tokens, 16, k};
      l.x[70] = HUGE_VAL;
      std::vector<float> expected(tokens * 16, static_cast<float>(k));
      std::fill_n(expected.begin(), 16, HUGE_VALF);
      EXPECT_EQ(gemm<half>(l), expected);
      EXPECT_EQ(gemm<bfloat16>(l), expected);
    }
  }
}

TEST_P(Nvfp4Gemm, BitsRepeat) {
  for (const Index tokens : {6, 40}) {
    const Layer l = randomised<half, float>({tokens, 70, 2048});
    const std::vector<float> first = gemm<half>(l);
    for (int repeat = 0; repeat < 3; ++repeat) EXPECT_TRUE(same_bits(gemm<half>(l), first));
  }
}

}  // namespace
}  // namespace kiln::support
