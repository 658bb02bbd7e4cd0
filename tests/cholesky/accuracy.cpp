// The accuracy rule on hard inputs, and the fast mode's own rule.

#include "cholesky/fixture.hpp"
#include "support/matrix_market.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(CholeskyAccuracy, CholeskyFixture);
KILN_SUITE(LongCholeskyAccuracy, CholeskyFixture);

TEST_P(CholeskyAccuracy, EveryFamilyOnEveryKernel) {
  for (const Index n : {1, 3, 7, 11, 16, 22, 30, 64, 90, 128, 200}) {
    expect_families_accurate<float>(n);
    expect_families_accurate<double>(n);
    expect_families_accurate<c64>(n);
    expect_families_accurate<c128>(n);
  }
}

// Long enough that a double sum is set aside twice.
TEST_P(LongCholeskyAccuracy, EveryFamilyOverManyTiles) {
  expect_families_accurate<float>(600);
  expect_families_accurate<double>(600);
  expect_families_accurate<c64>(330);
  expect_accurate<double>({make_matrix<double>(Family::dense, 1300, 1)}, 1300);
}

// A smooth kernel on sorted points has diagonal blocks whose inverses are large and alternate in
// sign, so a solve that multiplied by them would cancel its own digits.
TEST_P(CholeskyAccuracy, NeighbouringRowsThatAreNearlyAlike) {
  const auto check = [&](auto jitter, Index n) {
    using T = decltype(jitter);
    std::vector<T> a(n * n);
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < n; ++j) {
        const auto distance = static_cast<double>(i - j) / 8;
        const Wide<T> phase = i == j ? 1 : random_phase<T>(1, i) * conj_of(random_phase<T>(1, j));
        a[i * n + j] =
            from_double<T>(std::exp(-distance * distance) * phase) + (i == j ? jitter : T{0});
      }
    }
    expect_accurate<T>({a}, n);
  };
  for (const Index n : {30, 120, 300}) {
    check(2e-5F, n);
    check(1e-13, n);
    check(c64(2e-5F), n);
    check(c128(1e-13), n);
  }
}

// The rule's norm would not notice a wrong row that is much smaller than the others.
TEST_P(CholeskyAccuracy, ScalingRowsByPowersOfTwoOnlyScalesTheFactor) {
  for (const Index n : {9, 70, 270}) {
    const auto exponent = [](Index i) { return static_cast<int>(random_bits(5, i) % 81) - 40; };
    const std::vector<float> a = make_matrix<float>(Family::gaussian, n, 1);
    std::vector<float> scaled = a;
    for (Index at = 0; at < n * n; ++at)
      scaled[at] = std::ldexp(a[at], exponent(at / n) + exponent(at % n));
    Factors factors = factor<float>({a, scaled}, n);
    for (Index at = 0; at < n * n; ++at)
      factors.l[0][at] = std::ldexp(factors.l[0][at], exponent(at / n));
    EXPECT_TRUE(factors.l[0] == factors.l[1]) << n;
  }
}

TEST_P(CholeskyAccuracy, PivotsAtTheEndsOfTheRange) {
  const auto check = [&](auto zero, Index n) {
    using T = decltype(zero);
    using Limits = std::numeric_limits<T>;
    const T pivots[] = {Limits::denorm_min(), Limits::min() / 3, Limits::max(), Limits::infinity()};
    std::vector<T> a(n * n);
    for (Index i = 0; i < n; ++i) a[i * n + i] = pivots[i % 4];
    const Factors factors = factor<T>({a}, n);
    EXPECT_EQ(factors.info[0], 0) << n;
    for (Index i = 0; i < n; ++i) {
      const T root = std::sqrt(a[i * n + i]);
      const auto found = static_cast<T>(factors.l[0][i * n + i]);
      ASSERT_TRUE(std::nextafter(found, root) == root) << n << ": " << found << " for " << root;
    }
  };
  for (const Index n : {6, 27, 50, 140}) {
    check(0.0F, n);
    check(0.0, n);
  }
}

TEST_P(CholeskyAccuracy, FastModeMeetsItsRuleOrReportsABreakdown) {
  constexpr Index n = 390;
  std::vector<std::vector<float>> matrices;
  for (const Family family : all_families) matrices.push_back(make_matrix<float>(family, n, 1));
  Form form;
  form.accuracy = Accuracy::fast;
  const Factors factors = factor(matrices, n, form);
  for (std::size_t at = 0; at < matrices.size(); ++at) {
    if (is_ill_conditioned(all_families[at]) && factors.info[at] != 0) continue;
    EXPECT_EQ(factors.info[at], 0) << at;
    EXPECT_LE(residual(doubles(matrices[at]), factors.l[at], n, n), 0x1p-10) << at;
  }
  EXPECT_EQ(factors.l[0] != factor<float>({matrices[0]}, n).l[0],
            target().uses_handwritten_kernels());
}

TEST_P(CholeskyAccuracy, FastModeLeavesDoubleAlone) {
  const std::vector<double> a = make_matrix<double>(Family::dense, 150, 1);
  Form form;
  form.accuracy = Accuracy::fast;
  EXPECT_TRUE(factor<double>({a}, 150, form).l == factor<double>({a}, 150).l);
}

// Products rounded to TF32 or fp16 lose the whole Schur complement here.
TEST_P(CholeskyAccuracy, KeepsASmallSchurComplement) {
  constexpr Index n = 512;
  std::vector<float> a = scaled_identity(n, 1.0F);
  for (Index i = 0; i < n; ++i) a[i * n + (i + n / 2) % n] = 1 - 0x1p-13F;
  const Factors factors = factor<float>({a}, n);
  EXPECT_EQ(factors.info[0], 0);
  for (Index i = n / 2; i < n; ++i)
    ASSERT_NEAR(factors.l[0][i * n + i], 0.0156245, 1e-4 * 0.0156245);
}

TEST_P(CholeskyAccuracy, GivesADeterminantThatWouldUnderflow) {
  EXPECT_NEAR(log_determinant(factor<float>({scaled_identity(128, 0.01F)}, 128).l[0], 128),
              -589.46178, 1e-4);
}

TEST_P(LongCholeskyAccuracy, RealMatricesGiveTheirLogDeterminants) {
  const char* folder = std::getenv("KILN_MATRICES");
  if (folder == nullptr || *folder == '\0') GTEST_SKIP() << "KILN_MATRICES names no folder";
  const std::pair<const char*, double> files[] = {{"LFAT5", 73.53277614},
                                                  {"pts5ldd03", 864.27931035},
                                                  {"494_bus", 1628.40603261},
                                                  {"bcsstk13", 38330.04461650}};
  for (const auto& file : files) {
    SCOPED_TRACE(file.first);
    const SymmetricMatrix matrix =
        read_matrix_market(std::string(folder) + "/" + file.first + ".mtx");
    const auto check = [&](const auto& a, double tolerance) {
      const Factors factors = factor(std::vector(1, a), matrix.n);
      expect_accurate(a, matrix.n, factors, 0);
      EXPECT_NEAR(log_determinant(factors.l[0], matrix.n), file.second, tolerance * file.second);
    };
    check(narrowed<float>(matrix.values), 2e-5);
    check(matrix.values, 1e-10);
  }
}

}  // namespace
}  // namespace kiln::support
