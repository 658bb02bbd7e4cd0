// The accuracy rule at large orders, against cuSOLVER. Each case prints its residuals as the rows
// of a table: Kiln's / cuSOLVER's, in units of roundoff.

#include <cstdio>

#include "cholesky/fixture.hpp"
#include "residuals/oracle.hpp"

namespace kiln::support {
namespace {

class ResidualFixture : public LargeFixture {
 protected:
  template <class T>
  void expect_rule(Index n, const std::vector<Family>& families,
                   Accuracy accuracy = Accuracy::full) const {
    const bool fast = accuracy == Accuracy::fast;
    const Buffer<T> a(target(), n * n);
    const Buffer<T> l(target(), n * n);
    const Buffer<int> info(target(), 1);
    std::printf("| fp%zu%s | %ld |", 8 * sizeof(T), fast ? " fast" : "", static_cast<long>(n));
    for (const Family family : families) {
      SCOPED_TRACE(testing::Message() << "n = " << n << ", family " << int(family));
      oracle::make_matrix(a.data(), family, n, 1);
      run(CholeskyProblem<T>{row_major(a.data(), 1, n, n), row_major(l.data(), 1, n, n),
                             info.vector(), Triangle::lower, OtherTriangle::zero, accuracy});
      if (info.read()[0] != 0) {
        EXPECT_TRUE(fast && is_ill_conditioned(family));
        std::printf(" `info` |");
        continue;
      }
      const double found = oracle::residual(a.data(), l.data(), n);
      if (fast) {
        EXPECT_LE(found, 0x1p-10);
        std::printf(" %.0f |", found / roundoff<T>);
        continue;
      }
      const double rival = oracle::cusolver_residual(a.data(), l.data(), n);
      EXPECT_LE(found, allowed_residual<T>(std::isnan(rival) ? 0 : rival));
      std::printf(" %.1f / %.1f |", found / roundoff<T>, rival / roundoff<T>);
    }
    std::printf("\n");
  }
};

KILN_SUITE(LargeResiduals, ResidualFixture);

TEST_P(LargeResiduals, TheOracleAgreesWithTheHost) {
  const auto check = [&](auto zero, Family family) {
    using T = decltype(zero);
    constexpr Index n = 300;
    const Buffer<T> a(target(), n * n);
    const Buffer<T> l(target(), n * n);
    oracle::make_matrix(a.data(), family, n, 1);
    const std::vector<T> matrix = a.read();
    EXPECT_NEAR(matrix[n + 1] / make_matrix<T>(family, n, 1)[n + 1], 1, 1e-6);
    const std::vector<double> factored = factor<T>({matrix}, n).l[0];
    l.write(0, narrowed<T>(factored));
    const double expected = residual(doubles(matrix), factored, n, n);
    EXPECT_NEAR(oracle::residual(a.data(), l.data(), n), expected, 0.01 * expected);
  };
  for (const Family family : all_families) {
    check(0.0F, family);
    check(0.0, family);
  }
}

TEST_P(LargeResiduals, EveryFamilyUpTo8192) {
  const std::vector<Family> families(std::begin(all_families), std::end(all_families));
  for (const Index n : {32, 128, 1024, 8192}) expect_rule<float>(n, families);
  for (const Index n : {32, 128, 1024, 8192}) expect_rule<double>(n, families);
  for (const Index n : {1024, 8192}) expect_rule<float>(n, families, Accuracy::fast);
}

TEST_P(LargeResiduals, StructuredFamiliesUpTo8192) {
  const std::vector<Family> families(std::begin(structured_families),
                                     std::end(structured_families));
  for (const Index n : {128, 500, 1500, 8192}) expect_rule<float>(n, families);
  for (const Index n : {128, 500, 1500, 8192}) expect_rule<double>(n, families);
}

// An H100 takes residues at this order.
TEST_P(LargeResiduals, DoublesOfEveryFamilyAt12000) {
  expect_rule<double>(12000, {std::begin(all_families), std::end(all_families)});
  expect_rule<double>(12000, {std::begin(structured_families), std::end(structured_families)});
}

TEST_P(LargeResiduals, DenseAndHeavyFillAt32768) {
  expect_rule<float>(32768, {Family::dense});
  expect_rule<double>(32768, {Family::dense, Family::heavy_fill, Family::sparse_fill});
  expect_rule<float>(32768, {Family::dense}, Accuracy::fast);
}

}  // namespace
}  // namespace kiln::support
