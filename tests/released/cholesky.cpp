// Cholesky and its family, as released. The matrix is [4 2; 2 5], whose factor is [2 0; 1 2].

#include <cmath>
#include <kiln/cholesky.hpp>
#include <kiln/cholesky_logdet.hpp>
#include <kiln/cholesky_solve.hpp>
#include <kiln/in_kernel.hpp>
#include <kiln/mixed_batch.hpp>

#include "released/views.hpp"

namespace released {

// Solves matrix m by the Serial, Team or TeamVector forms, the last two also with scratch memory.
template <class A, class B>
struct SolveInKernel {
  A a;
  B b;

  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<>::member_type& member) const {
    const int m = member.league_rank();
    const auto l = Kokkos::subview(a, m, Kokkos::ALL, Kokkos::ALL);
    const auto x = Kokkos::subview(b, m, Kokkos::ALL);
    const auto scratch = member.team_scratch(0);
    constexpr kiln::Triangle upper = kiln::Triangle::upper;
    if (m == 0 && kiln::SerialCholesky::invoke(l) == 0) kiln::SerialCholeskySolve::invoke(l, x);
    if (m == 1 && kiln::TeamCholesky::invoke(member, l) == 0)
      kiln::TeamCholeskySolve::invoke(member, l, x);
    if (m == 2 && kiln::TeamCholesky::invoke(member, l, scratch, upper) == 0)
      kiln::TeamCholeskySolve::invoke(member, l, x, scratch, upper);
    if (m == 3 && kiln::TeamVectorCholesky::invoke(member, l, upper) == 0)
      kiln::TeamVectorCholeskySolve::invoke(member, l, x, upper);
    if (m == 4 && kiln::TeamVectorCholesky::invoke(member, l, scratch) == 0)
      kiln::TeamVectorCholeskySolve::invoke(member, l, x, scratch);
  }
};

namespace {

TEST(Released, OneMatrixInPlace) {
  const Exec exec;
  const auto a = filled<double**>({4, 2, 2, 5}, 2, 2);
  const auto b = filled<double*>({8, 12}, 2);
  const auto info = filled<int>({-1});
  const auto logdet = filled<double>({0});
  kiln::cholesky(exec, a, info);
  kiln::cholesky_solve(exec, a, b);
  kiln::cholesky_logdet(exec, a, logdet);
  expect_near(a, {2, 2, 1, 2});
  expect_near(info, {0});
  expect_near(b, {1, 2});
  expect_near(logdet, {std::log(16.0)});
}

TEST(Released, ABatchOutOfPlaceWithOptions) {
  const Exec exec;
  const auto a = filled<float***>({4, 2, 2, 5}, 2, 2, 2);
  const auto l = filled<float***>({-1}, 2, 2, 2);
  const auto b = filled<float***>({8, 4, 12, 2}, 2, 2, 2);
  const auto info = filled<int*>({-1}, 2);
  kiln::Workspace workspace;
  const kiln::Options options{&workspace, kiln::Path::automatic, kiln::Triangle::upper,
                              0,          kiln::Accuracy::fast,  kiln::Simd::automatic};
  const Kokkos::View<const float***, Kokkos::LayoutRight> input = a;
  kiln::cholesky(exec, input, l, info, options);
  EXPECT_GE(workspace.bytes(), kiln::cholesky_workspace_bytes(exec, input, l, info, options));
  kiln::cholesky_solve(exec, l, b, options);
  expect_near(l, {2, 1, 0, 2, 2, 1, 0, 2});
  expect_near(b, {1, 1, 2, 0, 1, 1, 2, 0});
  kiln::cholesky(exec, a, info, {});
  expect_near(a, {2, 2, 1, 2, 2, 2, 1, 2});
}

TEST(Released, ShiftAndRetry) {
  const Exec exec;
  const auto a = filled<float***>({4, 2, 2, 5, 0, 2, 2, 1}, 2, 2, 2);
  const auto l = filled<float***>({0}, 2, 2, 2);
  const auto info = filled<int*>({-1}, 2);
  kiln::cholesky(exec, a, l, info, kiln::Shift{filled<float*>({0, 1}, 2)});
  expect_near(info, {0, 2});
  kiln::cholesky(exec, a, l, info, kiln::Shift{filled<float*>({0, 4}, 2), kiln::Unshifted::skip},
                 kiln::Options{});
  expect_near(info, {0, 0});
  expect_near(l, {2, 0, 1, 2, 2, 0, 1, 2});
}

TEST(Released, AMixedBatch) {
  const Exec exec;
  const kiln::MixedBatch<Exec::memory_space> batch = kiln::MixedBatch(exec, {1, 0, 2});
  EXPECT_EQ(batch.order(2), 2);
  EXPECT_EQ(batch.first_row(2), 1);
  EXPECT_EQ(batch.entry(2, 1, 0), 3);
  EXPECT_EQ(batch.orders().largest, 2);
  const auto a = filled<double*>({9, 4, 2, 2, 5}, batch.entries());
  const auto l = filled<double*>({-1}, batch.entries());
  const auto b = filled<double*>({18, 8, 12}, batch.rows());
  const auto info = filled<int*>({-1}, batch.size());
  const auto logdet = filled<double*>({-1}, batch.size());
  kiln::cholesky(exec, a, l, info, batch);
  kiln::cholesky(exec, a, info, kiln::Shift{filled<double*>({0}, 3)}, batch, kiln::Options{});
  kiln::cholesky_solve(exec, l, b, batch);
  kiln::cholesky_logdet(exec, a, logdet, batch);
  expect_near(l, {3, 2, 0, 1, 2});
  expect_near(b, {2, 1, 2});
  expect_near(logdet, {std::log(9.0), 0, std::log(16.0)});
}

TEST(Released, InsideAKernel) {
  const auto a = filled<double***>({4, 2, 2, 5}, 5, 2, 2);
  const auto b = filled<double**>({8, 12}, 5, 2);
  EXPECT_EQ(kiln::SerialCholesky::scratch_bytes<double>(2), 0U);
  Kokkos::TeamPolicy<> policy(Exec{}, 5, 1);
  policy.set_scratch_size(0, Kokkos::PerTeam(kiln::TeamCholesky::scratch_bytes<double>(2)));
  Kokkos::parallel_for("solve each", policy, SolveInKernel<decltype(a), decltype(b)>{a, b});
  expect_near(b, {1, 2, 1, 2, 1, 2, 1, 2, 1, 2});
}

TEST(Released, WrongExtentsThrow) {
  const auto a = filled<double**>({7}, 2, 3);
  EXPECT_THROW(kiln::cholesky(Exec{}, a, filled<int>({0})), std::invalid_argument);
  expect_near(a, Numbers(6, 7));
}

}  // namespace
}  // namespace released
