#include "gemv/fixture.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(Gemv, GemvFixture);

TEST_P(Gemv, RandomBytesAroundEveryEdge) {
  for (const Index k : {16, 32, 48, 496, 528, 992, 1056, 1088, 2064, 4096, 8224, 8256}) {
    for (const Index m : {1, 3, 5, 15, 17}) check_random<float>({2, m, k});
    check_random<half>({3, 37, k});
    check_random<bfloat16>({1, 37, k});
  }
}

TEST_P(Gemv, EveryLayout) {
  for (const Layout layout : all_layouts) {
    for (const Layout y_layout : all_layouts) check_random<float>({3, 21, 160}, layout, y_layout);
    check_random<half>({2, 9, 80}, layout);
  }
}

TEST_P(Gemv, TheEvenIndexIsTheLowNibble) {
  Operands o{2, 1, 16};
  o.a_values.assign(16, 0x21);
  o.x_values.assign(16, 0);
  o.x_values[0] = 0x02;
  o.x_values[8] = 0x20;
  EXPECT_EQ(gemv(o), (std::vector<float>{0.5F, 1}));
}

TEST_P(Gemv, EveryPairOfValueCodes) {
  Operands o{16, 16, 16};
  std::vector<float> expected;
  for (unsigned pair = 0; pair < 256; ++pair) {
    std::fill_n(&o.a_values[std::size_t{8} * pair], 8, 0x11 * (pair % 16));
    std::fill_n(&o.x_values[std::size_t{8} * (pair / 16)], 8, 0x11 * (pair / 16));
    expected.push_back(static_cast<float>(16 * e2m1_value(pair % 16) * e2m1_value(pair / 16)));
  }
  EXPECT_EQ(gemv(o), expected);
}

TEST_P(Gemv, EveryScaleCodeOnEitherOperand) {
  for (const bool on_matrix : {true, false}) {
    Operands o{256, 1, 16};
    for (unsigned code = 0; code < 256; ++code) (on_matrix ? o.a_scales : o.x_scales)[code] = code;
    const std::vector<float> y = gemv(o);
    for (unsigned code = 0; code < 256; ++code) {
      EXPECT_TRUE(code % 128 == 0x7F ? std::isnan(y[code]) : y[code] == 16 * e4m3_value(code))
          << code;
    }
  }
}

TEST_P(Gemv, TheLargestScalesDoNotOverflow) {
  const Operands o{1, 1, 16, Bytes(8, 0x77), {0x7E}, Bytes(8, 0x77), {0x7E}};
  EXPECT_EQ(gemv(o)[0], 7056 * 0x1p14F);
}

TEST_P(Gemv, ScalesBelongToTheirRowAndBlock) {
  Operands o{1, 130, 80};
  o.a_scales[33 * 5 + 2] = 0x40;
  o.a_scales[129 * 5 + 4] = 0x48;
  std::vector<double> expected(130, 80);
  expected[33] = 96;
  expected[129] = 128;
  EXPECT_EQ(doubles(gemv<half>(o)), expected);
  EXPECT_EQ(doubles(gemv<half>(with_tiles(o))), expected);
}

TEST_P(Gemv, EmptyExtents) {
  EXPECT_EQ(gemv({2, 3, 0}), std::vector<float>(6, 0));
  EXPECT_TRUE(gemv({0, 3, 16}).empty());
  EXPECT_TRUE(gemv({2, 0, 16}).empty());
}

}  // namespace
}  // namespace kiln::support
