// On a device that poses as a small one, a short scan goes round each block's ring many times.

#include "cases/fixture.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(ScanRing, OnTarget);

TEST_P(ScanRing, TheNumberOfBlocksDoesNotChangeTheBits) {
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

}  // namespace
}  // namespace kiln::support
