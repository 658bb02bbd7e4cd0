// On a device that poses as a small one, short inputs take the routes of long ones.

#include "cholesky/fixture.hpp"
#include "gemv/fixture.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(SmallDevice, GemvFixture);
KILN_SUITE(SmallCholesky, CholeskyFixture);

TEST_P(SmallDevice, AScanGoesRoundTheRingWithTheSameBits) {
  const auto values = random_values<float>(1000003, 1);
  const auto scan = [&](Layout layout) {
    const Array<float, 1> x(target(), {static_cast<Index>(values.size())}, layout);
    run(ScanProblem<float, float>{ScanKind::inclusive, *x.set(values), *x});
    return x.get();
  };
  const std::vector<float> expected = scan(Layout::right);
  expect_right(judge_scan(values, expected, true));
  for (const int multiprocessors : {1, 3}) {
    switch_to(make_cuda_target(Pose{target().capability(), multiprocessors}));
    for (const Layout layout : {Layout::right, Layout::misaligned})
      EXPECT_TRUE(same_bits(scan(layout), expected)) << multiprocessors;
  }
}

TEST_P(SmallDevice, GemvSharesRowsOnlyInEvenParts) {
  switch_to(make_cuda_target(Pose{target().capability(), 1}));
  for (const Index k : {3072, 6144, 7168}) {
    check_random<float>({2, 130, k});
    check_random<float, half>(with_tiles({2, 130, k}));
  }
}

TEST_P(SmallCholesky, BlocksThatTakeManyTilesGiveTheSameBits) {
  constexpr Index n = 650;
  const auto floats = dense_batch<float>(2, n);
  const auto wide = dense_batch<double>(1, n);
  Form fast;
  fast.accuracy = Accuracy::fast;
  Form native;
  native.accuracy = Accuracy::native;
  const auto factor_all = [&] {
    return std::array{factor(floats, n), factor(floats, n, fast), factor(wide, n, native)};
  };
  const auto expected = factor_all();
  expect_accurate(floats[1], n, expected[0], 1);
  EXPECT_LE(residual(doubles(floats[1]), expected[1].l[1], n, n), 0x1p-10);
  expect_accurate(wide[0], n, expected[2], 0);
  for (const int multiprocessors : {1, 3}) {
    switch_to(make_cuda_target(Pose{target().capability(), multiprocessors}));
    const auto found = factor_all();
    for (std::size_t i = 0; i < found.size(); ++i)
      EXPECT_TRUE(found[i].l == expected[i].l && found[i].info == expected[i].info) << i;
  }
}

}  // namespace
}  // namespace kiln::support
