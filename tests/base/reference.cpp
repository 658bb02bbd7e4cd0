// The references must themselves tell right from wrong.

#include <gtest/gtest.h>

#include "support/cholesky_reference.hpp"

namespace kiln::support {
namespace {

TEST(Reference, Nvfp4Codes) {
  const double magnitudes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  for (unsigned code = 0; code < 8; ++code) {
    EXPECT_EQ(e2m1_value(code), magnitudes[code]);
    EXPECT_EQ(e2m1_value(code + 8), -magnitudes[code]);
  }
  EXPECT_EQ(e4m3_value(0x01), 0x1p-9);
  EXPECT_EQ(e4m3_value(0x38), 1);
  EXPECT_EQ(e4m3_value(0xFE), -448);
  const std::vector<double> values = dequantize(std::vector<std::uint8_t>(8, 0x21), {0x38});
  EXPECT_EQ(values[0], 0.5);
  EXPECT_EQ(values[1], 1);
}

TEST(Reference, TheResidualSeesBelowRoundoff) {
  EXPECT_EQ(residual({4, 2, 2, 5}, {2, 0, 1, 2}, 2, 2), 0);
  EXPECT_DOUBLE_EQ(residual({1 + 0x1p-29}, {1 + 0x1p-30}, 1, 1), 0x1p-60 / (1 + 0x1p-29));
  EXPECT_TRUE(std::isnan(residual({4, 2, 2, 5}, {2, 0, NAN, 2}, 2, 2)));
}

TEST(Reference, VerdictsFindErrorsAndNan) {
  const std::vector<float> x(100, 1);
  EXPECT_EQ(judge_sum(x, 100.0003F).wrong, 0);
  EXPECT_EQ(judge_sum(x, 100.0005F).wrong, 1);
  EXPECT_EQ(judge_sum(x, NAN).wrong, 1);
  EXPECT_EQ(judge_sum(x, half(HUGE_VALF)).wrong, 1);
  EXPECT_EQ(judge_sum(std::vector<std::int64_t>{INT64_MAX - 1}, INT64_MAX).wrong, 1);

  const half got[] = {half(11.0F), half(11.01F)};
  Verdict verdict;
  Product(1, 2, 2, {1, 2}, {3, 4, 3, 4}).judge(verdict, got);
  EXPECT_EQ(verdict.wrong, 1);
  EXPECT_EQ(verdict.first_wrong, 1);
}

}  // namespace
}  // namespace kiln::support
