#include "cholesky/fixture.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(Cholesky, CholeskyFixture);
KILN_SUITE(LongCholesky, CholeskyFixture);

TEST_P(Cholesky, AKnownComplexFactor) {
  using Numbers = std::vector<std::complex<double>>;
  const std::vector<c64> a = {4, {2, -2}, {2, 2}, 11};
  for (const Triangle triangle : {Triangle::lower, Triangle::upper})
    EXPECT_EQ(factor<c64>({a}, 2, {Layout::right, triangle}).l[0], (Numbers{2, 0, {1, 1}, 3}));
}

TEST_P(Cholesky, AroundEveryTileEdge) {
  for (const Index edge : {4, 8, 12, 16, 24, 32, 40, 48, 64, 96, 128, 144, 192, 256}) {
    for (const Index n : {edge - 1, edge, edge + 1}) {
      const int batch = n <= 13 ? 131 : n <= 32 ? 37 : 2;
      expect_accurate(dense_batch<float>(batch, n), n);
      expect_accurate(dense_batch<double>(batch, n), n, {Layout::left, Triangle::lower, true});
      expect_accurate(dense_batch<c64>(batch, n), n, {Layout::right, Triangle::upper, true});
      expect_accurate(dense_batch<c128>(batch, n), n);
    }
  }
}

TEST_P(Cholesky, EveryLayoutTriangleAndPlace) {
  const auto check = [&](auto zero, Index n) {
    const auto matrices = dense_batch<decltype(zero)>(3, n);
    const auto expected = factor(matrices, n);
    for (const Layout layout : all_layouts) {
      for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
        for (const bool in_place : {false, true}) {
          const auto factors = factor(matrices, n, {layout, triangle, in_place});
          EXPECT_TRUE(factors.l == expected.l && factors.info == expected.info)
              << n << ", layout " << int(layout);
        }
      }
    }
    expect_accurate(matrices, n, {Layout::strided, Triangle::upper, true});
  };
  for (const Index n : {5, 21, 70, 150, 250}) check(0.0F, n);
  for (const Index n : {5, 22, 70, 139}) for_complex(n, [&](auto zero) { check(zero, n); });
}

// More matrices than a warp or a block takes at once, and not a multiple of either.
TEST_P(Cholesky, ManyMatricesInABatchFastestLayout) {
  const auto check = [&](auto zero, Index n, Triangle triangle) {
    const auto matrices = dense_batch<decltype(zero)>(139, n);
    EXPECT_TRUE(factor(matrices, n, {Layout::left, triangle}).l == factor(matrices, n).l) << n;
  };
  for (const Index n : {6, 14, 29, 37}) {
    check(0.0F, n, Triangle::lower);
    check(0.0, n, Triangle::upper);
    for_complex(n, [&](auto zero) { check(zero, n, Triangle::upper); });
  }
}

TEST_P(Cholesky, OutputMayBeTheInputOrLieDifferently) {
  for (const Index n : {20, 70, 150, 370}) {
    const auto matrices = dense_batch<double>(2, n);
    const Factors factors = factor(matrices, n);
    const auto joined = [](std::vector<double> first, const std::vector<double>& second) {
      first.insert(first.end(), second.begin(), second.end());
      return first;
    };
    const std::vector<double> expected = joined(factors.l[0], factors.l[1]);
    for (const auto& [from, to] : {std::pair(Layout::right, Layout::padded_left),
                                   std::pair(Layout::left, Layout::misaligned)}) {
      const Array<double, 3> a(target(), {2, n, n}, from);
      const Array<double, 3> l(target(), {2, n, n}, to);
      const Array<int, 1> info(target(), {2});
      a.set(joined(matrices[0], matrices[1]));
      run(CholeskyProblem<double>{*a, *l, *info, Triangle::lower, OtherTriangle::zero});
      EXPECT_TRUE(l.get() == expected);
      run(CholeskyProblem<double>{*a, *a, *info, Triangle::lower, OtherTriangle::zero});
      EXPECT_TRUE(a.get() == expected);
    }
  }
}

// Alone, a `left` matrix is column-major and not batch-fastest.
TEST_P(Cholesky, OneMatrixInEitherOrder) {
  for (const Index n : {100, 385}) {
    const auto matrix = dense_batch<float>(1, n);
    const Factors expected = factor(matrix, n);
    expect_accurate(matrix[0], n, expected, 0);
    for (const bool in_place : {false, true})
      EXPECT_TRUE(factor(matrix, n, {Layout::left, Triangle::lower, in_place}).l == expected.l);
  }
}

// A host cuts these into blocks of 240, and shares out the steps of one matrix but not of two.
TEST_P(LongCholesky, SeveralBlocksInEveryLayout) {
  for (const Index n : {512, 513, 720, 721}) expect_accurate(dense_batch<double>(1, n), n);
  expect_accurate(dense_batch<c64>(1, 721), 721, {Layout::left, Triangle::lower, true});
  expect_accurate(dense_batch<c128>(2, 390), 390, {Layout::padded_right, Triangle::upper});
  constexpr Index n = 739;
  auto matrices = dense_batch<float>(2, n);
  matrices[1][500 * n + 500] = matrices[1].back() = -1;
  const Factors both = factor(matrices, n);
  expect_accurate(matrices[0], n, both, 0);
  EXPECT_EQ(both.info[1], 501);
  EXPECT_EQ(factor<float>({matrices[1]}, n).info[0], 501);
  for (const Layout layout : {Layout::right, Layout::padded_left, Layout::strided}) {
    for (const bool in_place : {false, true})
      EXPECT_TRUE(factor<float>({matrices[0]}, n, {layout, Triangle::lower, in_place}).l[0] ==
                  both.l[0]);
  }
}

// A host writes so many factors past its caches.
TEST_P(LongCholesky, ManyComplexMatricesHaveTheBitsOfOne) {
  const auto check = [&](auto zero, Index n) {
    using T = decltype(zero);
    const Index batch = (Index{20} << 20) / (n * n * Index{sizeof(T)}) + 3;
    const Buffer<T> a(target(), batch * n * n), l(target(), batch * n * n);
    const Buffer<int> info(target(), batch);
    const auto matrices = dense_batch<T>(1, n);
    a.repeat(matrices[0]);
    l.repeat({quiet_nan<T>()});
    run(CholeskyProblem<T>{row_major(a.data(), batch, n, n), row_major(l.data(), batch, n, n),
                           info.vector(), Triangle::lower, OtherTriangle::zero});
    const std::vector<T> alone = narrowed<T>(factor(matrices, n).l[0]), all = l.read();
    for (Index at = 0; at < batch; ++at)
      ASSERT_TRUE(std::equal(alone.begin(), alone.end(), &all[at * n * n])) << n << ", " << at;
  };
  check(c64{}, 4);
  check(c64{}, 16);
  check(c128{}, 6);
}

TEST_P(Cholesky, EmptyBatchesAndMatrices) {
  EXPECT_EQ(factor<float>({{}, {}}, 0).info, (std::vector{0, 0}));
  for (const Index n : {4, 50, 200}) EXPECT_TRUE(factor<float>({}, n).info.empty());
  EXPECT_EQ(factor<c64>({{}, {}}, 0).info, (std::vector{0, 0}));
  for (const Index n : {4, 50}) EXPECT_TRUE(factor<c128>({}, n).info.empty());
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

}  // namespace
}  // namespace kiln::support
