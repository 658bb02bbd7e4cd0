// On a device that poses as a small one, short inputs take the routes of long ones.

#include "cases/gemv.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(SmallDevice, GemvFixture);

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

}  // namespace
}  // namespace kiln::support
