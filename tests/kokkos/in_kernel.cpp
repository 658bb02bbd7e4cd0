// The Serial, Team and TeamVector forms, called from an application's own kernel.

#include "kokkos/views.hpp"
#include "solve/fixture.hpp"
#ifdef KILN_HAS_KOKKOS_KERNELS
#include <KokkosBatched_Gemm_Decl.hpp>
// The declarations come first.
#include <KokkosBatched_Gemm_Team_Impl.hpp>
#endif

namespace kiln::support {
namespace {

enum class InKernel { serial, team, team_vector };

struct FactorAndSolveEach {
  using Member = Kokkos::TeamPolicy<Exec>::member_type;

  InKernel form;
  bool with_scratch;
  Triangle triangle;
  Kokkos::View<double***> a, b;
  Kokkos::View<int*> info;

  template <class Factor, class Solve>
  KOKKOS_INLINE_FUNCTION int as_team(const Member& member) const {
    const auto l = Kokkos::subview(a, member.league_rank(), Kokkos::ALL, Kokkos::ALL);
    const auto x = Kokkos::subview(b, member.league_rank(), Kokkos::ALL, Kokkos::ALL);
    const int failed = with_scratch ? Factor::invoke(member, l, member.team_scratch(0), triangle)
                                    : Factor::invoke(member, l, triangle);
    if (failed == 0 && with_scratch) Solve::invoke(member, l, x, member.team_scratch(0), triangle);
    if (failed == 0 && !with_scratch) Solve::invoke(member, l, x, triangle);
    return failed;
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Member& member) const {
    const int matrix = member.league_rank();
    int failed = 0;
    if (form == InKernel::team) failed = as_team<TeamCholesky, TeamCholeskySolve>(member);
    if (form == InKernel::team_vector)
      failed = as_team<TeamVectorCholesky, TeamVectorCholeskySolve>(member);
    Kokkos::single(Kokkos::PerTeam(member), [&] {
      info(matrix) = failed;
      if (form != InKernel::serial) return;
      const auto l = Kokkos::subview(a, matrix, Kokkos::ALL, Kokkos::ALL);
      info(matrix) = SerialCholesky::invoke(l, triangle);
      for (int j = 0; j < b.extent_int(2) && info(matrix) == 0; ++j)
        SerialCholeskySolve::invoke(l, Kokkos::subview(b, matrix, Kokkos::ALL, j), triangle);
    });
  }
};

// The second matrix fails at its last pivot.
void expect_forms_right(Index n, Index columns, Triangle triangle) {
  const System<double> system(make_matrix<double>(Family::gaussian, n, 1), n, columns, 1);
  Values given;
  for (Index at = 0; at < 2 * n * n; ++at) {
    const Index i = at / n % n;
    const Index j = at % n;
    given.push_back((triangle == Triangle::lower ? j <= i : j >= i) ? system.a[i * n + j]
                                                                    : not_a_number);
  }
  given.back() = -1;
  Values sides;
  system.append_right_sides(sides);
  for (int turn = 0; turn < 3 * 2 * 3; ++turn) {
    SCOPED_TRACE(testing::Message() << "n = " << n << ", turn " << turn);
    const FactorAndSolveEach kernel{InKernel(turn % 3),
                                    turn / 3 % 2 == 1,
                                    triangle,
                                    make_view<Kokkos::View<double***>>(given, 2, n, n),
                                    make_view<Kokkos::View<double***>>(sides, 2, n, columns),
                                    make_view<Kokkos::View<int*>>({-7}, 2)};
    const auto policy = [&](int threads) {
      Kokkos::TeamPolicy<Exec> teams(2, threads, turn / 6 == 2 ? 8 : 1);
      const auto bytes = static_cast<int>(TeamCholesky::scratch_bytes<double>(n));
      teams.set_scratch_size(0, Kokkos::PerTeam(bytes));
      return teams;
    };
    const int largest = policy(1).team_size_max(kernel, Kokkos::ParallelForTag{});
    Kokkos::parallel_for("test", policy(std::min(turn < 6 ? 1 : 24, largest)), kernel);
    EXPECT_EQ(values_of(kernel.info), (Values{0, static_cast<double>(n)}));
    const Values l = values_of(kernel.a);
    EXPECT_LE(residual(system.a, lower_factor(l, n, triangle), n, n),
              allowed_residual(system.a, n));
    for (Index at = 0; at < n * n; ++at) ASSERT_EQ(std::isnan(l[at]), std::isnan(given[at]));
    system.expect_solved_by(values_of(kernel.b).data());
  }
}

TEST(Team, EveryFormFactorsAndSolves) {
  expect_forms_right(1, 1, Triangle::lower);
  expect_forms_right(8, 3, Triangle::upper);
  expect_forms_right(21, 1, Triangle::upper);
  expect_forms_right(67, 5, Triangle::lower);
}

struct SerialFactorAndSolve {
  Kokkos::View<double**> a;
  Kokkos::View<double*> b;

  KOKKOS_INLINE_FUNCTION void operator()(int /*only*/) const {
    if (SerialCholesky::invoke(a) == 0) SerialCholeskySolve::invoke(a, b);
  }
};

// The other forms add in the same order.
TEST(Team, StructuredMatricesMeetTheRule) {
  constexpr Index n = 270;
  for (const Family family : structured_families) {
    SCOPED_TRACE(static_cast<int>(family));
    System<double> system(make_matrix<double>(family, n, 1), n, 1, 1);
    system.aim_at_a_constant();
    const SerialFactorAndSolve kernel{make_view<Kokkos::View<double**>>(system.a, n, n),
                                      make_view<Kokkos::View<double*>>(system.b, n)};
    Kokkos::parallel_for("test", Kokkos::RangePolicy<Exec>(0, 1), kernel);
    EXPECT_LE(residual(system.a, lower_factor(values_of(kernel.a), n, Triangle::lower), n, n),
              allowed_residual(system.a, n));
    system.expect_solved_by(values_of(kernel.b).data());
  }
}

// Reports whether the triangle went through scratch, and whether that is free again.
struct BorrowScratch {
  Kokkos::View<float**> a;
  Kokkos::View<int*> answers;

  KOKKOS_INLINE_FUNCTION void operator()(
      const Kokkos::TeamPolicy<Exec>::member_type& member) const {
    answers(0) = TeamVectorCholesky::invoke(member, a, member.team_scratch(0));
    const auto* left = static_cast<float*>(member.team_scratch(0).get_shmem(3 * sizeof(float)));
    answers(1) = left != nullptr && left[0] == 2 && left[1] == 1 && left[2] == 2 ? 1 : 0;
  }
};

TEST(Team, TheScratchThatTheQueryNamesIsUsedAndGivenBack) {
  const BorrowScratch kernel{make_view<Kokkos::View<float**>>({4, -9, 2, 5}, 2, 2),
                             make_view<Kokkos::View<int*>>({-7}, 2)};
  Kokkos::TeamPolicy<Exec> team(1, 1);
  team.set_scratch_size(0, Kokkos::PerTeam(TeamVectorCholesky::scratch_bytes<float>(2)));
  Kokkos::parallel_for("test", team, kernel);
  EXPECT_EQ(values_of(kernel.answers), (Values{0, 1}));
  EXPECT_EQ(values_of(kernel.a), (Values{2, -9, 1, 2}));
  EXPECT_EQ(SerialCholesky::scratch_bytes<float>(2), 0U);
}

#ifdef KILN_HAS_KOKKOS_KERNELS
// Least squares by the normal equations: KokkosBatched forms Gᵀ·G, and Kiln solves with it.
struct BesideKokkosBatched {
  using Member = Kokkos::TeamPolicy<Exec>::member_type;
  Kokkos::View<double**> g, a;
  Kokkos::View<double*> b;

  KOKKOS_INLINE_FUNCTION void operator()(const Member& member) const {
    using KokkosBatched::Trans;
    KokkosBatched::TeamGemm<Member, Trans::Transpose, Trans::NoTranspose,
                            KokkosBatched::Algo::Gemm::Unblocked>::invoke(member, 1.0, g, g, 0.0,
                                                                          a);
    if (TeamCholesky::invoke(member, a) == 0) TeamCholeskySolve::invoke(member, a, b);
  }
};

TEST(Team, ComposesWithKokkosBatched) {
  const BesideKokkosBatched kernel{make_view<Kokkos::View<double**>>({2, 1, 0, 2, 0, 0}, 3, 2),
                                   make_view<Kokkos::View<double**>>({0}, 2, 2),
                                   make_view<Kokkos::View<double*>>({10, 17}, 2)};
  Kokkos::parallel_for("test", Kokkos::TeamPolicy<Exec>(1, Kokkos::AUTO), kernel);
  EXPECT_EQ(values_of(kernel.b), (Values{1, 3}));
}
#endif

}  // namespace
}  // namespace kiln::support
