// The shared cases say only that some hand-written kernel ran. These tie their sizes to
// Blackwell's.

#include "cholesky/fixture.hpp"
#include "gemv/fixture.hpp"

namespace kiln::support {
namespace {

template <class Fixture>
class OnBlackwell : public Fixture {
 protected:
  void SetUp() override {
    Fixture::SetUp();
    if (!this->IsSkipped() && !this->is_blackwell())
      GTEST_SKIP() << "these need compute capability 10.x";
  }

  void expect_ran(const std::string& name) const {
    EXPECT_EQ(this->last_kernel().name, "kiln::cuda::sm100::" + name);
  }
};

KILN_SUITE(BlackwellVectors, OnBlackwell<GemvFixture>);
KILN_SUITE(BlackwellCholesky, OnBlackwell<CholeskyFixture>);

TEST_P(BlackwellVectors, GemvReachesEveryWidthOfLoad) {
  for (const auto& [k, name] : {std::pair{2064, "gemv_8_byte"}, std::pair{1056, "gemv_16_byte"},
                                std::pair{1088, "gemv_32_byte"}}) {
    for (const bool tiles : {false, true}) {
      check_random<float>(with_tiles({2, 7, k}, tiles));
      expect_ran(name);
      check_random<float, half>(with_tiles({2, 7, k}, tiles));
      expect_ran(name);
    }
  }
}

TEST_P(BlackwellVectors, SumAndScanReachTheirKernels) {
  constexpr Index n = 50001;
  const Array<float, 1> x(target(), {n});
  const Array<float, 1> total(target(), {1});
  run(SumProblem<float, float>{*x.fill(1), total.data()});
  expect_ran("sum");
  EXPECT_EQ(total.get()[0], n);
  run(ScanProblem<float, float>{ScanKind::exclusive, *x, *x});
  expect_ran("scan");
  EXPECT_EQ(x.get().back(), n - 1);
}

TEST_P(BlackwellCholesky, TwoTilesAreEnoughToReachIt) {
  const auto matrices = dense_batch<float>(1, 129);
  expect_accurate(matrices, 129);
  expect_ran("cholesky_tiles");
  factor(matrices, 129, {Layout::right, Triangle::lower, false, Accuracy::fast});
  expect_ran("cholesky_fast_tiles");
}

}  // namespace
}  // namespace kiln::support
