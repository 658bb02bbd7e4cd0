#include "cases/array.hpp"
#include "kokkos/views.hpp"
#include "support/cholesky_reference.hpp"
#include "support/families.hpp"
#include "support/random.hpp"

namespace kiln::support {
namespace {

constexpr double spoiled = std::numeric_limits<double>::quiet_NaN();

// A batch of systems. The matrices are symmetric, and the columns of b follow each other.
struct Systems {
  Index n, columns;
  std::vector<Values> a{}, b{};

  Systems& add(const Values& matrix) {
    a.push_back(matrix);
    Values& sides = b.emplace_back(n * columns);
    for (Index at = 0; at < n * columns; ++at) sides[at] = random_normal(a.size(), at);
    return *this;
  }
  Systems& add(Family family) { return add(make_matrix<double>(family, n, n)); }
};

struct Solution {
  int steps;
  std::vector<Values> x;
  Values info;
};

// The call sees one triangle, with NaN in the other.
template <class Layout = Kokkos::LayoutRight>
Solution refined(const Systems& s, const Options& options = {}) {
  using Views = Kokkos::View<double***, Layout>;
  const auto batch = static_cast<Index>(s.a.size());
  Values triangles, sides;
  for (Index m = 0; m < batch; ++m) {
    for (Index i = 0; i < s.n; ++i) {
      for (Index j = 0; j < s.n; ++j) {
        const bool is_read = options.triangle == Triangle::lower ? j <= i : j >= i;
        triangles.push_back(is_read ? s.a[m][i * s.n + j] : spoiled);
      }
      for (Index j = 0; j < s.columns; ++j) sides.push_back(s.b[m][j * s.n + i]);
    }
  }
  const auto a = make_view<Views>(triangles, batch, s.n, s.n);
  const auto b = make_view<Views>(sides, batch, s.n, s.columns);
  const auto x = make_view<Views>({spoiled}, batch, s.n, s.columns);
  const auto info = make_view<Kokkos::View<int*>>({-7}, batch);
  const Instance on;
  Solution found{refined_solve(on.exec, a, b, x, info, options),
                 std::vector<Values>(batch, Values(s.n * s.columns)), values_of(info)};
  EXPECT_TRUE(same_bits(values_of(a), triangles) && same_bits(values_of(b), sides));
  const Values by_rows = values_of(x);
  for (Index at = 0; at < batch * s.n * s.columns; ++at)
    found.x[at / s.columns / s.n][at % s.columns * s.n + at / s.columns % s.n] = by_rows[at];
  return found;
}

void expect_rule(const Systems& s, const Solution& found, std::size_t m) {
  EXPECT_EQ(found.info[m], 0);
  Values l = s.a[m], rival = s.b[m];
  ASSERT_EQ(lapack_cholesky(l.data(), s.n), 0);
  lapack_solve(l.data(), s.n, rival.data(), s.columns);
  const auto error = [&](const Values& x) {
    return backward_error(s.a[m].data(), s.n, x.data(), s.b[m].data(), s.columns);
  };
  EXPECT_LE(error(found.x[m]), allowed_residual<double>(error(rival))) << "matrix " << m;
}

template <class Layout = Kokkos::LayoutRight>
int steps_to_meet_the_rule(const Systems& s, const Options& options = {}) {
  const Solution found = refined<Layout>(s, options);
  for (std::size_t m = 0; m < s.a.size(); ++m) expect_rule(s, found, m);
  return found.steps;
}

// 1 on the diagonal and 1 − gap elsewhere.
Values nearly_singular(Index n, double gap) {
  Values a(n * n, 1 - gap);
  for (Index i = 0; i < n; ++i) a[i * n + i] = 1;
  return a;
}

TEST(RefinedSolve, ConvergesInAFewStepsAtAnyOrderInAnyLayout) {
  for (const Index n : {1, 2, 31, 32, 33, 96, 129, 300, 600}) {
    SCOPED_TRACE(n);
    const Systems s = Systems{n, 1 + n % 3}.add(Family::dense).add(Family::tridiagonal);
    Options upper;
    upper.triangle = Triangle::upper;
    upper.team_size = 2;
    for (const int steps : {steps_to_meet_the_rule(s), steps_to_meet_the_rule(s, upper),
                            steps_to_meet_the_rule<Kokkos::LayoutLeft>(s)})
      EXPECT_TRUE(1 <= steps && steps <= 6) << steps;
  }
}

TEST(RefinedSolve, MeetsTheRuleOnEveryFamilyAndPath) {
  const auto check = [](const auto& families) {
    for (const Family family : families) {
      SCOPED_TRACE(int(family));
      for (const Path path : {Path::automatic, Path::portable})
        steps_to_meet_the_rule(Systems{150, 1}.add(family), {nullptr, path});
    }
  };
  check(all_families);
  check(structured_families);
}

TEST(RefinedSolve, EachColumnHasItsOwnScale) {
  Systems s = Systems{70, 4}.add(Family::dense);
  const double scales[] = {1e-280, 1, 0, 1e280};
  for (Index at = 0; at < s.n * s.columns; ++at) s.b[0][at] *= scales[at / s.n];
  EXPECT_GT(steps_to_meet_the_rule(s), 0);
}

// A normwise error would not notice if the small unknowns had only float's accuracy.
TEST(RefinedSolve, SmallRowsAreRefinedToo) {
  Systems s = Systems{90, 1}.add(Family::dense);
  const Values expected = refined(s).x[0];
  const auto exponent = [](Index i) { return static_cast<int>(i % 3) * 20; };
  for (Index i = 0; i < s.n; ++i) {
    s.b[0][i] = std::ldexp(s.b[0][i], exponent(i));
    for (Index j = 0; j < s.n; ++j)
      s.a[0][i * s.n + j] = std::ldexp(s.a[0][i * s.n + j], exponent(i) + exponent(j));
  }
  const Solution found = refined(s);
  EXPECT_GT(found.steps, 0);
  for (Index i = 0; i < s.n; ++i)
    EXPECT_NEAR(std::ldexp(found.x[0][i], exponent(i)), expected[i], 1e-11);
}

TEST(RefinedSolve, FallsBackSoonWhereFloatWillNotDo) {
  constexpr Index n = 100;
  for (const Systems& s :
       {Systems{n, 2}.add(nearly_singular(n, n * 1e-12)), Systems{n, 1}.add(Family::near_overflow),
        Systems{n, 1}.add(Family::near_underflow),
        Systems{n, 1}.add(Family::dense).add(nearly_singular(n, 1e-9))}) {
    const int steps = steps_to_meet_the_rule(s);
    EXPECT_TRUE(-4 <= steps && steps < -1) << steps;
  }
}

TEST(RefinedSolve, MeetsTheRuleOnBothSidesOfFloatsLimit) {
  for (int bits = 16; bits <= 26; ++bits)
    steps_to_meet_the_rule(Systems{80, 1}.add(nearly_singular(80, std::ldexp(1.3, -bits))));
}

TEST(RefinedSolve, ManyColumnsGoStraightToDouble) {
  EXPECT_GT(steps_to_meet_the_rule(Systems{40, 8}.add(Family::dense)), 0);
  EXPECT_EQ(steps_to_meet_the_rule(Systems{40, 9}.add(Family::dense)), -1);
}

TEST(RefinedSolve, ReportsABadPivotAndSolvesTheRestOfTheBatch) {
  Systems s = Systems{50, 1}.add(Family::dense).add(Family::dense);
  s.a[0][30 * s.n + 30] = -1;
  for (const double scale : {1.0, 0.0}) {
    for (double& value : s.b[0]) value *= scale;
    const Solution found = refined(s);
    EXPECT_LT(found.steps, 0);
    EXPECT_EQ(found.info[0], 31);
    expect_rule(s, found, 1);
  }
}

TEST(RefinedSolve, ANanSpoilsOnlyItsColumn) {
  Systems s = Systems{50, 2}.add(Family::dense);
  s.b[0][s.n + 3] = spoiled;
  const Solution found = refined(s);
  EXPECT_TRUE(std::isnan(found.x[0][s.n]));
  s.columns = 1;
  expect_rule(s, found, 0);
}

TEST(RefinedSolve, RepeatsItsBitsInTheWorkspaceThatItsQueryNames) {
  const Systems s = Systems{140, 1}.add(Family::gaussian);
  Workspace workspace;
  const Values first = refined(s).x[0];
  for (int repeat = 0; repeat < 2; ++repeat)
    EXPECT_TRUE(same_bits(refined(s, {&workspace}).x[0], first));
  const Kokkos::View<double**, Kokkos::LayoutRight> a("a", s.n, s.n);
  const Kokkos::View<double*> b("b", s.n), x("x", s.n);
  const Kokkos::View<int> info("info");
  const std::size_t result = workspace.block(Workspace::Part::result).bytes;
  EXPECT_EQ(refined_solve_workspace_bytes(Exec{}, a, b, x, info), workspace.bytes() - result);
  EXPECT_NE(refined_solve_kernel(Exec{}, a, b, x, info).name.find("cholesky"),
            std::string_view::npos);
}

TEST(RefinedSolve, TakesEmptySystems) {
  EXPECT_EQ(refined(Systems{0, 1}.add(Values{})).info, Values{0});
  EXPECT_EQ(refined(Systems{2, 0}.add({1, 2, 2, 1})).info, Values{2});
  EXPECT_TRUE(refined(Systems{3, 1}).info.empty());
}

TEST(RefinedSolve, RefusesWrongExtentsAndOverlapBeforeItWrites) {
  const auto a = make_view<Kokkos::View<double**>>({4, 2, 2, 5}, 2, 2);
  const auto b = make_view<Kokkos::View<double*>>({6, 7}, 2);
  const auto x = make_view<Kokkos::View<double*>>({9}, 2);
  const Kokkos::View<double*> longer("longer", 3);
  const auto info = make_view<Kokkos::View<int>>({-7});
  EXPECT_THROW(refined_solve(Exec{}, a, longer, longer, info), std::invalid_argument);
  EXPECT_THROW(refined_solve(Exec{}, a, b, longer, info), std::invalid_argument);
  EXPECT_THROW(refined_solve(Exec{}, a, b, b, info), std::invalid_argument);
  EXPECT_THROW(refined_solve(Exec{}, Kokkos::View<double**>("wide", 2, 3), b, x, info),
               std::invalid_argument);
  EXPECT_THROW(refined_solve(Exec{}, a, b, x, Kokkos::View<int>{}), std::invalid_argument);
  EXPECT_EQ(values_of(x), (Values{9, 9}));
  EXPECT_EQ(values_of(info), Values{-7});
  EXPECT_GT(refined_solve(Exec{}, a, b, x, info, Triangle::upper), 0);
  for (const double value : values_of(x)) EXPECT_NEAR(value, 1, 1e-15);
}

}  // namespace
}  // namespace kiln::support
