// trsm, trmm, syrk and the inverse on Views: their letters and ranks, and their forms for an
// application's own kernel.

#include "cases/matrices.hpp"
#include "kokkos/views.hpp"

namespace kiln::support {
namespace {

using Vector = Kokkos::View<double*>;
using Square = Kokkos::View<double**>;
using Squares = Kokkos::View<double***>;

TEST(FamilyViews, EveryRankOfB) {
  const Exec exec;
  const auto l = make_view<Square>({2, 0, 1, 2}, 2, 2);
  const auto column = make_view<Vector>({2, 5}, 2);
  trsm(exec, "left", "lower", "n", "n", 1, l, column);
  EXPECT_EQ(values_of(column), (Values{1, 2}));
  trmm(exec, "R", "L", "N", "N", 1, l, column);
  EXPECT_EQ(values_of(column), (Values{4, 4}));

  const auto served = make_view<Squares>({2, 5}, 3, 2, 1);
  trsm(exec, "L", "L", "N", "U", 2.0F, l, served);
  EXPECT_EQ(values_of(served), (Values{4, 6, 4, 6, 4, 6}));

  const auto both = make_view<Squares>({2, 0, 1, 2, 1, 0, 3, 1}, 2, 2, 2);
  const auto rows = make_view<Square>({1, 2}, 2, 2);
  trmm(exec, "R", "L", "C", "N", 1, both, rows);
  EXPECT_EQ(values_of(rows), (Values{2, 5, 1, 5}));
}

TEST(FamilyViews, AnInputOfRankTwoServesABatch) {
  const Exec exec;
  const auto l = make_view<Square>({2, 0, 1, 2}, 2, 2);
  const auto c = make_view<Squares>({1}, 2, 2, 2);
  syrk(exec, "U", "T", 1, l, 1, c);
  EXPECT_EQ(values_of(c), (Values{6, 3, 1, 5, 6, 3, 1, 5}));
  cholesky_inverse(exec, l, c);
  EXPECT_EQ(values_of(c), (Values{0.3125, -0.125, -0.125, 0.25, 0.3125, -0.125, -0.125, 0.25}));
}

TEST(FamilyViews, AWrongLetterIsNamedAndNothingIsWritten) {
  const Exec exec;
  const auto a = make_view<Square>({2}, 2, 2);
  const auto b = make_view<Square>({3}, 2, 2);
  const auto expect_refused = [&](const std::string& words, const auto& call) {
    try {
      call();
      ADD_FAILURE() << "accepted, in place of: " << words;
    } catch (const std::invalid_argument& error) {
      EXPECT_EQ(error.what(), words);
    }
    EXPECT_EQ(values_of(b), Values(4, 3));
  };
  expect_refused(R"(kiln::trsm: side is "U"; it must be "L" or "R")",
                 [&] { trsm(exec, "U", "L", "N", "N", 1, a, b); });
  expect_refused(R"(kiln::trmm: uplo is "o"; it must be "L" or "U")",
                 [&] { trmm(exec, "L", "o", "N", "N", 1, a, b); });
  expect_refused(R"(kiln::trsm: diag is ""; it must be "N" or "U")",
                 [&] { trsm(exec, "L", "L", "N", nullptr, 1, a, b); });
  expect_refused(R"(kiln::syrk: trans is "L"; it must be "N", "T" or "C")",
                 [&] { syrk(exec, "L", "L", 1, a, 0, b); });
  expect_refused("kiln::cholesky_inverse: l is not allocated: it is a default-constructed View",
                 [&] { cholesky_inverse(exec, Square(), b); });
}

// The same calls, by one of the three forms.
struct FamilyInKernel {
  using Member = Kokkos::TeamPolicy<Exec>::member_type;

  int form;
  Square l, solved, multiplied, gram, inverse;

  template <class Trsm, class Trmm, class Syrk, class Inverse, class... Team>
  KOKKOS_INLINE_FUNCTION void call(const Team&... member) const {
    Trsm::invoke(member..., "R", "L", "N", "N", -2, l, solved);
    Trmm::invoke(member..., "L", "U", "T", "U", 0.5, l, multiplied);
    Trsm::invoke(member..., "R", "U", "N", "N", 1, l, Kokkos::subview(multiplied, Kokkos::ALL, 0));
    Syrk::invoke(member..., "U", "T", 2, solved, -1, gram);
    Inverse::invoke(member..., inverse, inverse, Triangle::upper);
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Member& member) const {
    if (form == 1) call<TeamTrsm, TeamTrmm, TeamSyrk, TeamCholeskyInverse>(member);
    if (form == 2)
      call<TeamVectorTrsm, TeamVectorTrmm, TeamVectorSyrk, TeamVectorCholeskyInverse>(member);
    Kokkos::single(Kokkos::PerTeam(member), [&] {
      if (form == 0) call<SerialTrsm, SerialTrmm, SerialSyrk, SerialCholeskyInverse>();
    });
  }

  void call_on(const Exec& exec) const {
    trsm(exec, "R", "L", "N", "N", -2, l, solved);
    trmm(exec, "L", "U", "T", "U", 0.5, l, multiplied);
    trsm(exec, "R", "U", "N", "N", 1, l, Kokkos::subview(multiplied, Kokkos::ALL, 0));
    syrk(exec, "U", "T", 2, solved, -1, gram);
    cholesky_inverse(exec, inverse, inverse, Triangle::upper);
  }

  Values results() const {
    Values all;
    for (const Square& view : {solved, multiplied, gram, inverse}) {
      for (const double value : values_of(view)) all.push_back(value);
    }
    return all;
  }
};

TEST(Team, EveryFormOfTheFamilyAgreesWithTheWholeCalls) {
  for (const Index n : {1, 8, 21, 67}) {
    const auto lower = random_triangle<double>(n, 1);
    const auto upper = random_triangle<double>(n, 2).turned();
    const Values both =
        lower.of(n, n, [&](Index i, Index j) { return j <= i ? lower(i, j) : upper(i, j); }).values;
    const auto arguments = [&](int form) {
      const Values sides = random_values<double>(n * n, 3);
      return FamilyInKernel{form,
                            make_view<Square>(both, n, n),
                            make_view<Square>(sides, 5, n),
                            make_view<Square>(sides, n, 3),
                            make_view<Square>(sides, n, n),
                            make_view<Square>(both, n, n)};
    };
    const FamilyInKernel whole = arguments(0);
    whole.call_on(Exec());
    const Values expected = whole.results();
    for (int form = 0; form < 3; ++form) {
      const FamilyInKernel kernel = arguments(form);
      const int largest =
          Kokkos::TeamPolicy<Exec>(1, 1, 4).team_size_max(kernel, Kokkos::ParallelForTag{});
      Kokkos::parallel_for("test", Kokkos::TeamPolicy<Exec>(1, std::min(24, largest), 4), kernel);
      const Values found = kernel.results();
      for (std::size_t at = 0; at < found.size(); ++at)
        ASSERT_NEAR(found[at], expected[at], 1e-13 * (1 + std::abs(expected[at])))
            << n << ' ' << form << ' ' << at;
    }
  }
}

}  // namespace
}  // namespace kiln::support
