#include "cholesky/fixture.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(CholeskyFailure, CholeskyFixture);

TEST_P(CholeskyFailure, ASingularMatrixSparesItsNeighbours) {
  const Factors factors = factor<float>({{4, 2, 2, 5}, {1, 1, 1, 1}, {9, 3, 3, 5}}, 2);
  EXPECT_EQ(factors.info, (std::vector{0, 2, 0}));
  EXPECT_EQ(factors.l[0], (std::vector<double>{2, 0, 1, 2}));
  EXPECT_EQ(factors.l[2], (std::vector<double>{3, 0, 1, 2}));
}

TEST_P(CholeskyFailure, ANegativePivotDeepInside) {
  std::vector<float> a = scaled_identity(300, 1.0F);
  a[200 * 300 + 200] = -1;
  EXPECT_EQ(factor<float>({a}, 300).info[0], 201);
}

TEST_P(CholeskyFailure, NanIsReportedAndNeverClamped) {
  EXPECT_EQ(factor<float>({{NAN, NAN, NAN, NAN}}, 2).info[0], 1);
  std::vector<float> a = scaled_identity(64, 1.0F);
  a[40 * 64 + 3] = NAN;
  EXPECT_EQ(factor<float>({a}, 64).info[0], 41);
}

TEST_P(CholeskyFailure, EveryPositionIsNamed) {
  const auto check = [&](auto one, auto large, int n) {
    std::vector matrices(n, scaled_identity<decltype(one)>(n, 1));
    std::vector<int> expected(n);
    for (Index at = 0; at < n; ++at) {
      // A finite entry that is too large for its row fails there, however large it is.
      if (at % 2 == 1) matrices[at][at * n + at / 3] = at % 4 == 1 ? one : large;
      if (at % 2 == 0) matrices[at][at * n + at] = 0;
      expected[at] = static_cast<int>(at + 1);
    }
    EXPECT_EQ(factor(matrices, n).info, expected);
  };
  check(1.0F, 1e30F, 146);
  check(c64(0, 1), c64(0, -1e30F), 82);
}

// Every other matrix has a fault in a random row, and a second one later that must not be the one
// named.
TEST_P(CholeskyFailure, TheFirstBadPivotIsNamedOnEveryKernel) {
  const auto check = [&](auto zero, Index n, const Form& form) {
    using T = decltype(zero);
    const std::vector<T> sound = make_matrix<T>(Family::dense, n, 1);
    std::vector<std::vector<T>> matrices(n <= 32 ? 21 : 9, sound);
    std::vector<int> expected(matrices.size());
    for (std::size_t at = 1; at < matrices.size(); at += 2) {
      const auto row = at == 1 ? n - 1 : static_cast<Index>(random_bits(n, at) % n);
      const auto column = static_cast<Index>(random_bits(n, at + 1) % (row + 1));
      matrices[at].back() = -1;
      if (at % 4 == 1) matrices[at][row * n + row] = 0;
      if (at % 4 == 3)
        matrices[at][row * n + column] = matrices[at][column * n + row] = quiet_nan<T>();
      expected[at] = static_cast<int>(row + 1);
    }
    const auto factors = factor(matrices, n, form);
    EXPECT_EQ(factors.info, expected) << "n = " << n;
    const auto alone = factor<T>({sound}, n).l[0];
    for (std::size_t at = 0; at < matrices.size(); at += 2)
      EXPECT_TRUE(factors.l[at] == alone) << "n = " << n;
  };
  for (const Index n : {3, 13, 32, 50, 127, 270}) {
    check(0.0F, n, {Layout::left, Triangle::upper, true});
    check(0.0, n, {});
    check(c64{}, n, {});
    check(c128{}, n, {Layout::left, Triangle::upper, true});
  }
}

}  // namespace
}  // namespace kiln::support
