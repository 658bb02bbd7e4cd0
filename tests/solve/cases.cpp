#include "solve/fixture.hpp"
#include "support/matrix_market.hpp"

namespace kiln::support {
namespace {

KILN_SUITE(Solve, SolveFixture);
KILN_SUITE(LargeSolve, WhenAsked<SolveFixture>);

TEST_P(Solve, AKnownAnswerInEveryLayout) {
  for (const Layout layout : all_layouts) {
    const Array<float, 3> a(target(), {1, 2, 2}, layout);
    const Array<float, 3> b(target(), {1, 2, 2}, layout);
    const Array<int, 1> info(target(), {1});
    run(CholeskyProblem<float>{*a.set({4, 2, 2, 5}), *a, *info});
    run(CholeskySolveProblem<float>{*a, *b.set({10, 16, 17, 24})});
    EXPECT_EQ(b.values(), (std::vector<double>{1, 2, 3, 4}));
  }
}

TEST_P(Solve, EverySizeEdge) {
  int turn = 0;
  for (const Index n :
       {1, 2, 7, 8, 9, 16, 17, 32, 33, 64, 65, 97, 127, 128, 129, 144, 256, 257, 401}) {
    for (const Index columns : {1, 3, 17}) {
      const Form form{all_layouts[turn % 6], turn / 6 % 2 == 0 ? Triangle::lower : Triangle::upper};
      const Layout of_b = all_layouts[random_bits(1, turn++) % 6];
      const Index batch = n <= 17 ? 131 : n <= 65 ? 11 : 2;
      expect_solved(dense<float>(batch, n, columns), form, of_b);
      expect_solved(dense<double>(batch, n, columns), form, of_b);
      if (n > 144) continue;
      for_complex(turn, [&](auto zero) {
        expect_solved(dense<decltype(zero)>(batch, n, columns), form, of_b);
      });
    }
  }
}

TEST_P(Solve, OneColumnOfALargeMatrix) {
  expect_solved(dense<float>(1, 701, 1), {Layout::left, Triangle::upper}, Layout::strided);
  expect_solved(dense<double>(2, 640, 1), {Layout::left});
  expect_solved(dense<c64>(1, 401, 1), {Layout::left, Triangle::upper}, Layout::strided);
  expect_solved(dense<c128>(2, 340, 1), {Layout::left});
}

TEST_P(Solve, ManyRightSides) {
  for (const Index n : {5, 30, 70}) expect_solved(dense<float>(2, n, 301), {}, Layout::left);
  expect_solved(dense<double>(1, 150, 203));
}

TEST_P(Solve, EveryFamilyMeetsTheRule) {
  for (const Index n : {13, 100, 300}) {
    for (const Index columns : {1, 16}) {
      expect_families_solved<float>(n, columns);
      expect_families_solved<double>(n, columns);
      if (n > 100) continue;
      expect_families_solved<c64>(n, columns);
      expect_families_solved<c128>(n, columns);
    }
  }
}

TEST_P(Solve, AnInfinitePivotMakesItsUnknownZero) {
  const auto check = [&](auto zero, Index n, Index columns) {
    using T = decltype(zero);
    const Index fixed = 2 * n / 3;
    std::vector<T> matrix = make_matrix<T>(Family::dense, n, 1);
    matrix[fixed * (n + 1)] = std::numeric_limits<T>::infinity();
    const Array<T, 3> a(target(), {1, n, n});
    const Array<T, 3> b(target(), {1, n, columns});
    const Array<int, 1> info(target(), {1});
    run(CholeskyProblem<T>{*a.set(matrix), *a, *info});
    run(CholeskySolveProblem<T>{*a, *b.fill(1)});
    const std::vector<T> x = b.get();
    for (Index j = 0; j < columns; ++j) EXPECT_EQ(x[fixed * columns + j], 0) << n;

    // The others solve the system without that row and column.
    for (Index i = 0; i < n; ++i)
      matrix[i * n + fixed] = matrix[fixed * n + i] = i == fixed ? 1 : 0;
    System<T> rest(matrix, n, columns, 1);
    for (Index at = 0; at < n * columns; ++at) rest.b[at] = at % n == fixed ? 0 : 1;
    rest.expect_solved_by(x.data());
  };
  for (const Index n : {6, 40, 100, 300, 400}) {
    for (const Index columns : {1, 9}) {
      check(0.0F, n, columns);
      check(0.0, n, columns);
    }
  }
}

TEST_P(Solve, LikeLogarithmsAddUpAccurately) {
  constexpr Index n = 40000;
  const Array<double, 1> pivot(target(), {1});
  const Array<double, 1> result(target(), {1});
  for (const double value : {0.7, 1.1, 3.3, 97.0}) {
    run(CholeskyLogdetProblem<double>{{pivot.fill(value).data(), {1, n, n}, {0, 0, 0}}, *result});
    EXPECT_NEAR(result.get()[0] / (2 * n * std::log(value)), 1, 16 * roundoff<double>) << value;
  }
}

TEST_P(Solve, RealMatricesMeetTheRule) {
  const char* folder = std::getenv("KILN_MATRICES");
  if (folder == nullptr || *folder == '\0') GTEST_SKIP() << "KILN_MATRICES names no folder";
  for (const char* name : {"LFAT5", "pts5ldd03", "494_bus"}) {
    const SymmetricMatrix matrix = read_matrix_market(std::string(folder) + "/" + name + ".mtx");
    expect_solved<float>({{narrowed<float>(matrix.values), matrix.n, 2, 1}});
    expect_solved<double>({{matrix.values, matrix.n, 7, 1}});
  }
}

// A NaN of all ones is what the tile kernel's scratch memory starts as.
TEST_P(Solve, NanStaysInItsColumnAndAUsedWorkspaceHasNoEffect) {
  for (const Index n : {20, 300}) {
    auto systems = dense<double>(2, n, 2);
    Workspace workspace;
    const std::vector<double> sound = solve(systems, {}, Layout::right, &workspace);
    std::memset(systems[0].b.data(), 0xFF, sizeof(double));
    const std::vector<double> x = solve(systems, {}, Layout::right, &workspace);
    for (Index at = 0; at < 4 * n; ++at)
      ASSERT_TRUE(at < 2 * n && at % 2 == 0 ? std::isnan(x[at]) : x[at] == sound[at]) << at;
  }
}

TEST_P(Solve, OneFactorServesAWholeBatchAndEmptyCallsDoNothing) {
  const Array<double, 3> l(target(), {1, 2, 2});
  const Array<double, 3> b(target(), {2, 2, 1});
  Strided<double, 3> shared = *l.set({2, not_a_number, 1, 2});
  shared.extent[0] = 2;
  shared.stride[0] = 0;
  b.set({10, 17, 16, 24});
  run(CholeskySolveProblem<double>{segment(shared, 0, 0), segment(*b, 0, 0)});
  run(CholeskySolveProblem<double>{block(shared, 0, 0, 0, 0), block(*b, 0, 0, 0, 1)});
  run(CholeskySolveProblem<double>{shared, block(*b, 0, 0, 2, 0)});
  run(CholeskySolveProblem<double>{shared, *b});
  EXPECT_EQ(b.get(), (std::vector<double>{1, 3, 2, 4}));
}

TEST_P(Solve, TheLogDeterminantNeitherUnderflowsNorReadsOffTheDiagonal) {
  std::vector<float> l(std::size_t{128} * 128, NAN);
  for (Index i = 0; i < 128; ++i) l[i * 129] = 0.1F;
  EXPECT_NEAR(logdet(l, 1, 128, Layout::right)[0], -589.46178, 1e-4);
  EXPECT_EQ(logdet<float>({}, 2, 0, Layout::right), (std::vector<float>{0, 0}));

  int turn = 0;
  for (const Index n : {1, 5, 32, 33, 129, 200}) {
    const Index batch = n <= 33 ? 133 : 5;
    std::vector<double> factors(batch * n * n, not_a_number);
    std::vector<double> expected(batch);
    for (Index at = 0; at < batch * n; ++at) {
      const double logarithm = 100 * random_normal(n, at);
      factors[at * n + at % n] = std::exp(logarithm);
      expected[at / n] += 2 * logarithm;
    }
    const std::vector<double> found = logdet(factors, batch, n, all_layouts[turn++]);
    for (Index at = 0; at < batch; ++at) EXPECT_NEAR(found[at], expected[at], 1e-10) << n;
  }
}

TEST_P(LargeSolve, EveryFamilyMeetsTheRule) {
  expect_families_solved<float>(2100, 2);
  expect_families_solved<double>(2100, 2);
  expect_families_solved<c64>(700, 2);
  expect_families_solved<c128>(700, 2);
}

// These take wide chains, and more than one group of them.
TEST_P(LargeSolve, VeryManyRightSides) {
  expect_solved(dense<float>(3, 130, 12001), {}, Layout::left);
  expect_solved(dense<double>(2, 700, 500), {Layout::left, Triangle::upper});
}

}  // namespace
}  // namespace kiln::support
