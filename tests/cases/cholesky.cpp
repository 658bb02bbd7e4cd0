#include "cases/cholesky.hpp"

#include "support/matrix_market.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(Cholesky, CholeskyFixture);
KILN_SUITE(LongCholesky, CholeskyFixture);

template <class T>
std::vector<std::vector<T>> dense_batch(int batch, Index n) {
  std::vector<std::vector<T>> matrices;
  matrices.reserve(batch);
  for (int seed = 0; seed < batch; ++seed)
    matrices.push_back(make_matrix<T>(Family::dense, n, seed));
  return matrices;
}

TEST_P(Cholesky, EveryFamilyOnEveryKernel) {
  for (const Index n : {1, 7, 16, 30, 64, 100, 128, 200}) {
    expect_families_accurate<float>(n);
    expect_families_accurate<double>(n);
  }
}

TEST_P(LongCholesky, EveryFamilyOverSeveralStrips) {
  expect_families_accurate<float>(600);
  expect_families_accurate<double>(600);
}

TEST_P(Cholesky, AroundEveryTileEdge) {
  for (const Index edge : {8, 16, 32, 64, 96, 128, 192, 256}) {
    for (const Index n : {edge - 1, edge, edge + 1}) {
      const int batch = n <= 32 ? 19 : 2;
      expect_accurate(dense_batch<float>(batch, n), n);
      expect_accurate(dense_batch<double>(batch, n), n, {Layout::left, Triangle::lower, true});
    }
  }
}

TEST_P(Cholesky, EveryLayoutTriangleAndPlace) {
  for (const Index n : {5, 21, 70, 150}) {
    const auto matrices = dense_batch<float>(3, n);
    const Factors expected = factor(matrices, n);
    for (const Layout layout : all_layouts) {
      for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
        for (const bool in_place : {false, true}) {
          const Factors factors = factor(matrices, n, {layout, triangle, in_place});
          EXPECT_TRUE(factors.l == expected.l && factors.info == expected.info)
              << n << ", layout " << int(layout);
        }
      }
    }
    expect_accurate(matrices, n, {Layout::strided, Triangle::upper, true});
  }
}

TEST_P(Cholesky, OutputMayBeTheInputOrLieDifferently) {
  for (const Index n : {20, 70, 150}) {
    const auto matrix = make_matrix<double>(Family::dense, n, 1);
    const auto expected = factor<double>({matrix}, n).l[0];
    const Array<double, 3> a(target(), {1, n, n});
    const Array<double, 3> l(target(), {1, n, n}, Layout::padded_left);
    const Array<int, 1> info(target(), {1});
    run(CholeskyProblem<double>{*a.set(matrix), *l, *info, Triangle::lower, OtherTriangle::zero});
    EXPECT_TRUE(l.get() == expected);
    run(CholeskyProblem<double>{*a, *a, *info, Triangle::lower, OtherTriangle::zero});
    EXPECT_TRUE(a.get() == expected);
  }
}

TEST_P(Cholesky, EmptyBatchesAndMatrices) {
  EXPECT_EQ(factor<float>({{}, {}}, 0).info, (std::vector{0, 0}));
  for (const Index n : {4, 50, 200}) EXPECT_TRUE(factor<float>({}, n).info.empty());
}

// With pivots of 1, a row that is scaled twice or not at all would still come out right.
TEST_P(LongCholesky, TenRunsShowNoRace) {
  constexpr Index n = 127;
  constexpr Index batch = 1024;
  std::vector<float> matrix(n * n);
  for (Index at = 0; at < n * n; ++at)
    matrix[at] = static_cast<float>(4 * (std::min(at / n, at % n) + 1));
  const Buffer<float> a(target(), batch * n * n);
  const Buffer<int> info(target(), batch);
  const auto all = row_major(a.data(), batch, n, n);
  std::vector<float> expected = matrix;
  for (Index i = 0; i < n; ++i) std::fill_n(&expected[i * n], i + 1, 2.0F);
  for (int repeat = 0; repeat < 10; ++repeat) {
    a.repeat(matrix);
    run(CholeskyProblem<float>{all, all, info.vector()});
    const std::vector<float> l = a.read();
    for (Index b = 0; b < batch; ++b)
      ASSERT_TRUE(std::equal(expected.begin(), expected.end(), &l[b * n * n])) << b;
    ASSERT_EQ(info.read(), std::vector<int>(batch, 0));
  }
}

// Products rounded to TF32 or fp16 lose the whole Schur complement here.
TEST_P(Cholesky, KeepsASmallSchurComplement) {
  constexpr Index n = 512;
  std::vector<float> a = scaled_identity(n, 1.0F);
  for (Index i = 0; i < n; ++i) a[i * n + (i + n / 2) % n] = 1 - 0x1p-13F;
  const Factors factors = factor<float>({a}, n);
  EXPECT_EQ(factors.info[0], 0);
  for (Index i = n / 2; i < n; ++i)
    ASSERT_NEAR(factors.l[0][i * n + i], 0.0156245, 1e-4 * 0.0156245);
}

TEST_P(Cholesky, GivesADeterminantThatWouldUnderflow) {
  EXPECT_NEAR(log_determinant(factor<float>({scaled_identity(128, 0.01F)}, 128).l[0], 128),
              -589.46178, 1e-4);
}

TEST_P(LongCholesky, RealMatricesGiveTheirLogDeterminants) {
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
