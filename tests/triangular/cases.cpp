#include "triangular/fixture.hpp"

namespace kiln::support {
namespace {

constexpr TriangularKind by_trsm = TriangularKind::solve;
constexpr TriangularKind by_trmm = TriangularKind::multiply;

KILN_SUITE(Triangular, TriangularFixture);
KILN_SUITE(LargeTriangular, WhenAsked<TriangularFixture>);

TEST_P(Triangular, KnownAnswers) {
  const Batch<float> l = {{2, 2, {2, 0, 1, 2}}};
  const Batch<float> b = {{2, 1, {2, 5}}};
  using Values = std::vector<float>;
  TriangularCall call;
  EXPECT_EQ(apply<by_trsm>(l, b, call)[0].values, (Values{1, 2}));
  EXPECT_EQ(apply<by_trmm>(l, b, call)[0].values, (Values{4, 12}));
  call.diagonal = Diagonal::unit;
  EXPECT_EQ(apply<by_trsm>(l, b, call)[0].values, (Values{2, 3}));
  // (2, 5)·L, and its solution for −2·(2, 5).
  call = {Side::right};
  EXPECT_EQ(apply<by_trmm>(l, b, call)[0].values, (Values{9, 10}));
  call.alpha = -2;
  EXPECT_EQ(apply<by_trsm>(l, b, call)[0].values, (Values{0.5, -5}));
}

TEST_P(Triangular, EverySideTriangleTranspositionAndDiagonal) {
  for (int number = 0; number < 16; ++number) {
    TriangularCall call = TriangularCall::numbered(number);
    call.alpha = -0.75;
    call.of_a = all_layouts[number % 4];
    call.of_b = all_layouts[number / 4];
    expect_both<float>(std::vector<int>(11, 5 + number), 40, call);
    for (const int n : {6, 44, 140}) expect_both<float>({n, n}, 20, call);
    expect_both<double>({12 + 9 * number}, 3, call);
    for (const TriangularCall& each : {call, call.conjugating()}) {
      for (const int n : {3, 9, 44}) expect_both<c64>({n, n}, 20, each);
      expect_both<c128>({3 + 5 * number}, 3, each);
    }
  }
}

TEST_P(Triangular, EverySizeEdge) {
  std::uint64_t turn = 0;
  for (const Index n : edge_orders) {
    for (const Index columns : {1, 9, 70}) {
      TriangularCall call = TriangularCall::numbered(random_bits(1, ++turn));
      call.of_a = random_layout(2, turn);
      call.of_b = random_layout(3, turn);
      const std::vector<int> orders(batch_for(n), static_cast<int>(n));
      expect_both<float>(orders, columns, call);
      expect_both<double>(orders, columns, call);
      if (n > 129) continue;
      for_complex(turn, [&](auto zero) {
        expect_both<decltype(zero)>(orders, columns, call.conjugating());
      });
    }
  }
}

// A GPU has a kernel for each.
TEST_P(Triangular, OneColumnOfALargeMatrixAndManyColumnsOfASmallOne) {
  for (const int number : {0, 4, 10, 14}) {
    TriangularCall call = TriangularCall::numbered(number);
    call.alpha = 3;
    expect_both<float>({700 + number}, 1, call);
    expect_both<double>({770, 770}, 2, call);
    expect_both<float>({3 + 5 * number}, 1100, call);
  }
  // A host goes through these in strips of rows, and blocks of columns.
  for (const int number : {0, 12}) {
    TriangularCall call = TriangularCall::numbered(number).conjugating();
    call.alpha = 3;
    for_complex(number / 4, [&](auto zero) { expect_both<decltype(zero)>({530}, 1, call); });
  }
  expect_both<c64>({40}, 6700, TriangularCall::numbered(5));
}

TEST_P(Triangular, AMixedBatch) {
  for (const int number : {0, 3, 12}) {
    TriangularCall call = TriangularCall::numbered(number);
    call.mixed = true;
    call.of_b = number == 0 ? Layout::right : Layout::left;
    expect_both<float>(mixed_orders(), 1, call);
    expect_both<double>(mixed_orders(), 19, call);
    for_complex(number, [&](auto zero) {
      expect_both<decltype(zero)>(mixed_orders(), 2, call.conjugating());
    });
  }
}

TEST_P(Triangular, OneTriangleServesABatch) {
  const auto check = [&](auto zero, Index n) {
    using T = decltype(zero);
    const Batch<T> l = {random_triangle<T>(n, 1)};
    Batch<T> b;
    for (int at = 0; at < 20; ++at) b.push_back(Matrix<T>::random(n, 2, at));
    expect_rule<by_trsm>(l, b);
    expect_rule<by_trmm>(l, b);
  };
  for (const Index n : {5, 50, 150}) check(0.0F, n);
  for (const Index n : {3, 50}) check(c64{}, n);
}

TEST_P(Triangular, EmptyCallsDoNothing) {
  const Array<float, 3> a(target(), {1, 2, 2});
  const Array<float, 3> b(target(), {1, 2, 2});
  b.fill(3);
  run(TrsmProblem<float>{segment(*a, 0, 0), segment(*b, 0, 0)});
  run(TrsmProblem<float>{*a, block(*b, 0, 0, 2, 0)});
  run(TrmmProblem<float>{block(*a, 0, 0, 0, 0), block(*b, 0, 0, 0, 2)});
  EXPECT_EQ(b.get(), std::vector<float>(4, 3));
}

TEST_P(Triangular, AnAlphaOfZeroReadsNothing) {
  TriangularCall call;
  call.alpha = 0;
  for (const Index n : {3, 40, 140}) {
    call.of_b = random_layout(1, n);
    const auto spoiled = [](Index, Index) { return not_a_number; };
    const Batch<double> l(20, Matrix<double>::of(n, n, spoiled));
    const Batch<double> b(20, Matrix<double>::of(n, 2, spoiled));
    for (const auto& x : {apply<by_trsm>(l, b, call), apply<by_trmm>(l, b, call)}) {
      for (const auto& matrix : x) EXPECT_EQ(matrix.values, std::vector<double>(2 * n));
    }
    const Batch<c64> square(2, Matrix<c64>::of(n, n, spoiled));
    EXPECT_EQ(apply<by_trsm>(square, square, call)[1].values, std::vector<c64>(n * n));
  }
}

// A NaN of all ones is what a mailbox starts as.
TEST_P(Triangular, NanStaysInItsColumnAndAUsedWorkspaceHasNoEffect) {
  const auto check = [&](auto kind, Index n, Index columns) {
    constexpr TriangularKind which = decltype(kind)::value;
    const Batch<double> l = {random_triangle<double>(n, 1)};
    Batch<double> b = {Matrix<double>::random(n, columns, 2)};
    Workspace workspace;
    const Batch<double> sound = apply<which>(l, b, {}, &workspace);
    std::memset(b[0].values.data(), 0xFF, sizeof(double));
    const Batch<double> x = apply<which>(l, b, {}, &workspace);
    for (Index at = 0; at < n * columns && !x.empty(); ++at)
      ASSERT_TRUE(at % columns == 0 ? std::isnan(x[0].values[at])
                                    : x[0].values[at] == sound[0].values[at])
          << n << ' ' << at;
  };
  for (const auto& [n, columns] : {std::pair{7, 9}, {60, 20}, {300, 20}, {800, 2}}) {
    check(std::integral_constant<TriangularKind, by_trsm>{}, n, columns);
    check(std::integral_constant<TriangularKind, by_trmm>{}, n, columns);
  }
}

TEST_P(Triangular, ColumnsOfEveryScale) {
  for (const Index n : {8, 90, 300}) {
    const auto entries = Matrix<float>::random(n, 30, 1);
    const Batch<float> b = {Matrix<float>::of(
        n, 30, [&](Index i, Index j) { return entries(i, j) * std::pow(1e30, j % 3 - 1); })};
    expect_rule<by_trsm, float>({random_triangle<float>(n, 2)}, b);
    expect_rule<by_trmm, float>({random_triangle<float>(n, 2)}, b);
  }
}

// One large term stands first or last, and the others are about its roundoff.
TEST_P(Triangular, LikeTermsAddUpAccurately) {
  const auto check = [&](auto zero, Index n) {
    using T = decltype(zero);
    const auto l = Matrix<T>::of(n, n, [](Index i, Index k) {
      return k == (i % 2 == 0 ? 0 : i) ? 1 : 3 * random_uniform(1, i) * roundoff<T>;
    });
    expect_rule<by_trmm, T>({l.lower(0)}, {Matrix<T>::of(n, 8, [](Index, Index) { return 1; })});
  };
  for (const Index n : {32, 64, 128, 160, 400}) {
    check(0.0F, n);
    check(0.0, n);
  }
}

// Each large entry of L meets a small one of b, so every term counts.
TEST_P(Triangular, RowsThatSpanThirtyDecades) {
  const auto scale = [](Index k) { return std::pow(10.0, 30 * random_uniform(1, k) - 15); };
  for (const Index n : {8, 90, 300}) {
    const auto l = random_triangle<float>(n, 2);
    const auto b = Matrix<float>::random(n, 20, 3);
    expect_rule<by_trmm, float>(
        {Matrix<float>::of(n, n, [&](Index i, Index k) { return l(i, k) * scale(k); })},
        {Matrix<float>::of(n, 20, [&](Index k, Index j) { return b(k, j) / scale(k); })});
  }
}

TEST_P(Triangular, DiagonalBlocksOfAnyCondition) {
  const auto check = [&](auto zero, Index n, Index columns, double condition) {
    using T = decltype(zero);
    // The inverse of each run of 64 rows grows by this much from row to row.
    const double growth = std::pow(condition, 1.0 / 64);
    const auto noise = random_triangle<T>(n, 1);
    const Batch<T> l = {Matrix<T>::of(n, n, [&](Index i, Index j) {
      if (i / 64 != j / 64) return noise(i, j) / condition / 100;
      return i == j ? 1.0 : i == j + 1 ? -growth : 0.0;
    })};
    expect_rule<by_trsm>(l, times_modest(l, columns, false));
  };
  for (const double condition : {1e3, 1e6, 1e12}) {
    for (const auto& [n, columns] : {std::pair{100, 18}, {260, 18}, {800, 2}}) {
      check(0.0F, n, columns, condition);
      check(0.0, n, columns, condition);
    }
  }
}

TEST_P(Triangular, EveryFamilyMeetsTheRules) {
  const auto check = [&](const auto& l) {
    for (const int number : {0, 4}) {
      const TriangularCall call = TriangularCall::numbered(number);
      const auto b = times_modest(l, 8, call.turns());
      expect_rule<by_trsm>(l, b, call);
      expect_rule<by_trmm>(
          l,
          each_of(b,
                  [](const auto& x) { return x.of(x.rows, 8, [](Index, Index) { return 0.37; }); }),
          call);
    }
  };
  for (const Index n : {13, 30, 128, 270}) {
    check(every_factor<float>(n));
    check(every_factor<double>(n));
    if (n > 128) continue;
    check(every_factor<c64>(n));
    check(every_factor<c128>(n));
  }
}

TEST_P(LargeTriangular, EveryFamilyMeetsTheRuleForOneColumn) {
  const auto check = [&](const auto& factors) {
    std::uint64_t turn = 0;
    for (const auto& factor : factors) {
      const std::vector l = {factor};
      const TriangularCall call = TriangularCall::numbered(random_bits(1, ++turn) & 7);
      expect_rule<by_trsm>(l, times_modest(l, 2, call.turns()), call);
    }
  };
  check(every_factor<float>(1400));
  check(every_factor<double>(1400));
}

// These need more scratch memory than a call may take at once.
TEST_P(LargeTriangular, GroupsOfMatricesAndOfColumns) {
  expect_both<float>(std::vector<int>(400, 130), 260, TriangularCall::numbered(5));
  expect_both<double>(std::vector<int>(300, 260), 130, TriangularCall::numbered(2));
  expect_both<float>({1100}, 40000, TriangularCall::numbered(9));
  expect_both<c128>(std::vector<int>(300, 260), 9, TriangularCall::numbered(1));
  if (!has_fast_fp64()) return;  // The blocks beside the diagonal need a gemm of floats.
  expect_both<c64>({4200}, 3, TriangularCall::numbered(6).conjugating());
}

}  // namespace
}  // namespace kiln::support
