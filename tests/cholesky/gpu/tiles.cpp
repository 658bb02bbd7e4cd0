// The tile kernel's tunings. They follow the number of multiprocessors, which a device can pose.

#include <cstring>

#include "cholesky/fixture.hpp"

namespace kiln::support {
namespace {

class TuningFixture : public CholeskyFixture {
 protected:
  static constexpr Index n = 400;
  static constexpr int batch = 16;

  // These matrices run in groups on 2 multiprocessors. On 70, some blocks rehearse. On 128,
  // the diagonal tiles of floats poll too.
  template <class T>
  std::vector<Factors> with_each_tuning(const std::vector<std::vector<T>>& matrices,
                                        Accuracy accuracy) {
    std::vector<Factors> all;
    for (const int multiprocessors : {2, 70, 128}) {
      switch_to(make_cuda_target(Pose{target().capability(), multiprocessors}));
      all.push_back(factor(matrices, n, {Layout::right, Triangle::lower, false, accuracy}));
      EXPECT_NE(last_kernel().name.find("_tiles"), std::string_view::npos);
    }
    return all;
  }

  template <class T>
  void expect_same_bits(Accuracy accuracy) {
    const auto matrices = dense_batch<T>(batch, n);
    const std::vector<Factors> all = with_each_tuning(matrices, accuracy);
    if (accuracy != Accuracy::fast) expect_accurate(matrices.back(), n, all[0], batch - 1);
    for (const Factors& factors : all) {
      EXPECT_EQ(factors.info, std::vector<int>(batch, 0));
      EXPECT_TRUE(factors.l == all[0].l);
    }
  }
};

KILN_SUITE(CholeskyTiles, TuningFixture);

TEST_P(CholeskyTiles, EveryTuningGivesTheSameBits) {
  expect_same_bits<float>(Accuracy::full);
  expect_same_bits<float>(Accuracy::fast);
  expect_same_bits<double>(Accuracy::native);
}

TEST_P(CholeskyTiles, ANanThatLooksLikeAnUnwrittenChunkIsReported) {
  auto matrices = dense_batch<float>(batch, n);
  for (const Index row : {200, 201})
    std::memset(&matrices[1][row * n + 96], 0xFF, 32 * sizeof(float));
  std::vector<int> expected(batch);
  expected[1] = 201;
  for (const Accuracy accuracy : {Accuracy::full, Accuracy::fast}) {
    for (const Factors& factors : with_each_tuning(matrices, accuracy))
      EXPECT_EQ(factors.info, expected);
  }
}

}  // namespace
}  // namespace kiln::support
