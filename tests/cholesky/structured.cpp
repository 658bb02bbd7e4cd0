// The accuracy rule on matrices whose sums have many like terms, so that rounding errors can share
// a sign. The orders lie on both sides of every kernel's thresholds.

#include "cholesky/fixture.hpp"

namespace kiln::support {
namespace {

class StructuredFixture : public CholeskyFixture {
 protected:
  template <class T>
  void expect_structured_accurate(Index n, int seeds) const {
    std::vector<std::vector<T>> matrices;
    for (int seed = 0; seed < seeds; ++seed) {
      for (const Family family : structured_families)
        matrices.push_back(make_matrix<T>(family, n, 100 * n + seed));
    }
    expect_accurate(matrices, n);
  }

  template <class T, class Entry>
  void expect_accurate_for(Index n, const Entry& entry) const {
    std::vector<T> a(n * n);
    for (Index at = 0; at < n * n; ++at) {
      const auto [j, i] = std::minmax({at / n, at % n});
      a[at] = static_cast<T>(entry(static_cast<double>(i), static_cast<double>(j)));
    }
    expect_accurate<T>({a}, n);
  }
};

KILN_SUITE(StructuredCholesky, StructuredFixture);
KILN_SUITE(LongStructuredCholesky, StructuredFixture);

TEST_P(StructuredCholesky, SmallOrders) {
  for (const Index n : {8, 9, 16, 17, 32, 33, 64, 65, 128, 129}) {
    expect_structured_accurate<float>(n, n <= 33 ? 3 : 1);
    expect_structured_accurate<double>(n, n <= 33 ? 3 : 1);
    expect_structured_accurate<c64>(n, n <= 33 ? 3 : 1);
    expect_structured_accurate<c128>(n, n <= 33 ? 3 : 1);
  }
}

TEST_P(LongStructuredCholesky, OrdersOfSeveralBlocks) {
  for (const Index n : {256, 257, 512, 513}) {
    expect_structured_accurate<float>(n, 1);
    expect_structured_accurate<double>(n, 1);
  }
  expect_structured_accurate<c64>(385, 1);
  expect_structured_accurate<c128>(257, 1);
}

// The errors of one long sum make these seem indefinite.
TEST_P(LongStructuredCholesky, ACorrelationNearOne) {
  for (const double correlation : {0.9998, 0.9999, 0.99995}) {
    for (const Index n : {256, 513, 1000})
      expect_accurate_for<float>(n, [&](double i, double j) { return i == j ? 1 : correlation; });
  }
}

// Each update takes less than a rounding from the diagonal.
TEST_P(LongStructuredCholesky, AWeakCorrelation) {
  expect_accurate_for<float>(2000, [](double i, double j) { return i == j ? 0.51 : 0.8e-5; });
}

TEST_P(LongStructuredCholesky, BrownianHeavyFillAndAutoregressive) {
  expect_accurate_for<float>(500, [](double i, double j) { return std::pow(0.999, i - j); });
  for (const Index n : {500, target().capability() > 0 ? 1500 : 512}) {
    expect_accurate_for<double>(n, [](double /*i*/, double j) { return 0.7 * (j + 1); });
    expect_accurate_for<double>(n,
                                [](double i, double j) { return 0.81 * j + (i == j ? 1 : 0.9); });
  }
}

}  // namespace
}  // namespace kiln::support
