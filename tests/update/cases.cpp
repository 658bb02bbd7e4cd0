// The local steps of a factorisation over MPI.

#include "solve/fixture.hpp"

namespace kiln::support {
namespace {

class UpdateFixture : public OnTarget {
 protected:
  // Row i of each operand is multiplied by 2^(spread·(i % 5 − 2)).
  template <class T>
  void check_update(const IndexSet& rows, const IndexSet& columns, Index k, Layout layout,
                    int spread = 0) const {
    const Index m = rows.size();
    const Index n = columns.size();
    SCOPED_TRACE(testing::Message()
                 << m << " x " << n << " x " << k << ", " << 8 * sizeof(T) << " bits");
    const auto scale = [&](Index i) {
      return std::ldexp(Real<T>{1}, spread * static_cast<int>(i % 5 - 2));
    };
    const auto operand = [&](Index count, std::uint64_t seed) {
      std::vector<T> values = random_values<T>(count * k, seed);
      for (Index at = 0; at < count * k; ++at) values[at] *= scale(at / k);
      return values;
    };
    const auto is_lower = [&](Index at) {
      return columns.at(static_cast<int>(at % n)) <= rows.at(static_cast<int>(at / n));
    };
    const std::vector<T> a = operand(m, 1);
    const std::vector<T> b = operand(n, 2);
    std::vector<T> before = random_values<T>(m * n, 3);
    for (Index at = 0; at < m * n; ++at) before[at] *= scale(at / n) * scale(at % n);

    const Array<T, 2> left(target(), {m, k}, layout);
    const Array<T, 2> above(target(), {n, k}, layout);
    const Array<T, 2> c(target(), {m, n}, layout);
    const UpdateProblem<T> problem{*left.set(a), *above.set(b), *c.set(before), rows, columns};
    if (!run_with_products<T>(problem)) return;

    ProductOf<Wide<T>> product(m, n, k, doubles(a), doubles(b));
    std::vector<T> after = c.get();
    std::vector<Wide<T>> ab(m * n);
    if (k > 0) blas_product(m, n, k, doubles(a).data(), doubles(b).data(), ab.data());
    Index touched = 0;
    for (Index at = 0; at < m * n; ++at) {
      const auto exact = from_double<T>(Wide<T>(value_of(before[at])) - ab[at]);
      if constexpr (is_complex<T>) {
        if (columns.at(static_cast<int>(at % n)) == rows.at(static_cast<int>(at / n)) && k > 0) {
          EXPECT_EQ(std::exchange(after[at].im, exact.im), 0) << "on the diagonal";
        }
      }
      if (is_lower(at)) continue;
      touched += after[at] == before[at] ? 0 : 1;
      after[at] = exact;
    }
    EXPECT_EQ(touched, 0) << "entries above the diagonal were written";
    product.scale(-1, 1, doubles(before));
    Verdict verdict;
    product.judge(verdict, after.data());
    expect_right(verdict);
  }

  template <class T>
  void check_sweeps(Index n, Index columns) const {
    const System<T> system(make_matrix<T>(Family::dense, n, 1), n, columns, 2);
    std::vector<T> factor, sides;
    system.append_factor(factor, Triangle::lower);
    system.append_right_sides(sides);
    const Array<T, 3> l(target(), {1, n, n});
    const Array<T, 3> b(target(), {1, n, columns});
    CholeskySolveProblem<T> p{*l.set(factor), *b.set(sides)};
    p.sweeps = Sweeps::forward;
    run(p);
    const double first = sides[0] / factor[0];
    EXPECT_NEAR(b.get()[0], first, 4 * roundoff<T> * std::abs(first));
    p.sweeps = Sweeps::backward;
    run(p);
    system.expect_solved_by(b.get().data());
  }
};

KILN_SUITE(Update, UpdateFixture);
KILN_SUITE(LargeUpdate, WhenAsked<UpdateFixture>);

TEST_P(Update, FollowsTheDiagonalOfAnyShare) {
  for (int seed = 0; seed < 12; ++seed) {
    auto next = [&, at = 0](int count) mutable {
      return static_cast<int>(random_bits(seed, at++) % count);
    };
    const int n = 1 + next(seed < 6 ? 40 : 420);
    const int size = 1 + next(seed % 3 == 0 ? 3 : 70);
    IndexSet rows{next(n) / 4, n, size, 1 + next(3)};
    IndexSet columns{next(n) / 4, n, size, 1 + next(3)};
    rows.place = next(rows.period);
    columns.place = next(columns.period);
    check_update<float>(rows, columns, next(150), all_layouts[seed % 6]);
    check_update<double>(rows, columns, next(150), all_layouts[(seed + 1) % 6]);
    const Index k = next(150);
    for_complex(seed, [&](auto zero) {
      check_update<decltype(zero)>(rows, columns, k, all_layouts[seed / 2]);
    });
  }
}

TEST_P(Update, TakesManyTilesAndDeepPanels) {
  check_update<float>({0, 1700, 100, 1, 0}, {0, 1700}, 3, Layout::left);
  check_update<float>({130, 260}, {0, 129}, 700, Layout::left);
  check_update<double>({130, 260}, {0, 129}, 700, Layout::right);
  check_update<c64>({0, 1200, 100, 2, 1}, {0, 900}, 3, Layout::left);
}

TEST_P(Update, KeepsItsDigitsAtAnyScaleOfTheRows) {
  check_update<float>({0, 140}, {0, 140}, 40, Layout::left, 28);
  check_update<double>({0, 140}, {0, 140}, 40, Layout::left, 200);
}

TEST_P(Update, LikeTermsStayAccurate) {
  const auto check = [&](auto value, Index k) {
    using T = decltype(value);
    const Array<T, 2> x(target(), {3, k});
    const Array<T, 2> c(target(), {3, 3});
    run(UpdateProblem<T>{*x.fill(value), *x, *c.fill(0), {0, 3}, {0, 3}});
    const long double exact = -static_cast<long double>(value) * value * k;
    EXPECT_LE(std::abs(c.get()[6] / exact - 1), 16 * roundoff<T>) << value << ", " << k;
  };
  for (const Index k : {240, 512}) {
    for (const double value : {0.7, 0.9, 1.3}) {
      check(static_cast<float>(value), k);
      check(value, k);
    }
  }
}

TEST_P(Update, RefusesOperandsThatDoNotMatch) {
  const Array<float, 2> x(target(), {3, 2});
  const Array<float, 2> c(target(), {3, 3});
  EXPECT_THROW(target().run(UpdateProblem<float>{*x, *x, *c, {0, 4}, {0, 3}}, nullptr),
               std::invalid_argument);
  EXPECT_THROW(target().run(UpdateProblem<float>{*x, *x, *c, {0, 3, 0, 2}, {0, 3}}, nullptr),
               std::invalid_argument);
  EXPECT_THROW(target().run(UpdateProblem<float>{*c, *c, *c, {0, 3}, {0, 3}}, nullptr),
               std::invalid_argument);
}

TEST_P(Update, TwoSweepsMakeASolve) {
  for (const Index n : {1, 9, 100, 200}) {
    check_sweeps<float>(n, 20);
    check_sweeps<double>(n, 1);
  }
}

// Warps drift apart over many deep tiles, and one's stores then hold up another's reads of the
// ring.
TEST_P(LargeUpdate, NoStageIsRefilledWhileItIsRead) {
  constexpr int n = 8192;
  constexpr int k = 2048;
  const Buffer<double> panel(target(), n * k);
  const Buffer<double> c(target(), n * n);
  std::vector<double> columns;
  for (int j = 0; j < 7; ++j) columns.insert(columns.end(), n, j);
  panel.repeat(columns);
  c.repeat({0});
  const auto operand = transposed(row_major(panel.data(), k, n));
  run(UpdateProblem<double>{
      operand, operand, transposed(row_major(c.data(), n, n)), {n, 2 * n}, {0, n}});
  double expected = 0;
  for (int j = 0; j < k; ++j) expected -= (j % 7) * (j % 7);
  const std::vector<double> found = c.read();
  EXPECT_EQ(std::count(found.begin(), found.end(), expected), c.size());
}

}  // namespace
}  // namespace kiln::support
