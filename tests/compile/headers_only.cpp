// Without the compiled library, as for an execution space that it does not hold, the headers
// supply the team policies.

#include <gtest/gtest.h>

#include <kiln/cholesky.hpp>
#include <kiln/cholesky_solve.hpp>

#ifdef KILN_HAS_LIBRARY
#error "this program must not link Kiln::kiln"
#endif

namespace {

TEST(HeadersOnly, FactorAndSolve) {
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<double**> a("a", 2, 2);
  const Kokkos::View<double*> b("b", 2);
  const Kokkos::View<int> info("info");
  const auto host_a = Kokkos::create_mirror_view(a);
  const auto host_b = Kokkos::create_mirror_view(b);
  host_a(0, 0) = 4, host_a(1, 0) = 2, host_a(1, 1) = 5;
  host_b(0) = 8, host_b(1) = 12;
  Kokkos::deep_copy(a, host_a);
  Kokkos::deep_copy(b, host_b);
  EXPECT_EQ(kiln::cholesky_kernel(exec, a, info).name, "kiln::portable::cholesky");
  kiln::cholesky(exec, a, info);
  kiln::cholesky_solve(exec, a, b);
  Kokkos::deep_copy(host_b, b);
  EXPECT_EQ(host_b(0), 1);
  EXPECT_EQ(host_b(1), 2);
}

}  // namespace
