// What only the public functions do with complex numbers: their types, letters and returned values,
// and the forms inside a kernel.

#include <kiln/kiln.hpp>

#include "kokkos/views.hpp"

namespace kiln::support {
namespace {
namespace on_complex {

using Z = std::complex<double>;
using Numbers = std::vector<Z>;
using Matrix = Kokkos::View<Z**, Kokkos::LayoutRight, Kokkos::HostSpace>;

Matrix two_by_two(const Numbers& values) {
  Matrix x("x", 2, 2);
  std::copy(values.begin(), values.end(), x.data());
  return x;
}

Numbers numbers_in(const Matrix& x) {
  Kokkos::fence();
  return {x.data(), x.data() + x.size()};
}

constexpr Z i{0, 1};

TEST(ComplexCalls, TakeStdComplexOnAHost) {
  const Kokkos::DefaultHostExecutionSpace exec;
  const Matrix a = two_by_two({3.0 + 5.0 * i, 7, 2.0 + 2.0 * i, 10});
  const Kokkos::View<int, Kokkos::HostSpace> info("info");
  const Kokkos::View<Z, Kokkos::HostSpace> shift("shift");
  const Kokkos::View<double, Kokkos::HostSpace> logdet("logdet");
  shift() = 1.0 + 9.0 * i;
  cholesky(exec, a, info, Shift{shift});
  cholesky_logdet(exec, a, logdet);
  EXPECT_EQ(numbers_in(a), (Numbers{2, 7, 1.0 + i, 3}));
  EXPECT_DOUBLE_EQ(logdet(), std::log(36.0));

  const auto x = Kokkos::subview(a, 1, Kokkos::ALL), y = Kokkos::subview(a, 0, Kokkos::ALL);
  static_assert(std::is_same_v<decltype(sum(exec, x)), Z>);
  EXPECT_EQ(sum(exec, x), 4.0 + i);
  EXPECT_EQ(dot(exec, x, y), 23.0 - 2.0 * i);
}

TEST(ComplexCalls, CConjugatesAndTDoesNot) {
  const Kokkos::DefaultHostExecutionSpace exec;
  const Matrix a = two_by_two({1, i, 2, 3}), one = two_by_two({1, 0, 0, 1}), c("c", 2, 2);
  gemm(exec, "C", "N", 1, a, one, 0, c);
  EXPECT_EQ(numbers_in(c), (Numbers{1, 2, -i, 3}));
  gemm(exec, "N", "T", i, one, a, 0, c);
  EXPECT_EQ(numbers_in(c), (Numbers{i, 2.0 * i, -1, 3.0 * i}));

  Kokkos::deep_copy(c, 9);
  herk(exec, "L", "C", 1, a, 0, c);
  EXPECT_EQ(numbers_in(c), (Numbers{5, 9, 6.0 - i, 10}));
  herk(exec, "U", "C", 1, a, 0, c);
  EXPECT_EQ(numbers_in(c), (Numbers{5, 6.0 + i, 6.0 - i, 10}));
  herk(exec, "U", "N", 1, a, 0, c);
  EXPECT_EQ(numbers_in(c), (Numbers{2, 2.0 + 3.0 * i, 6.0 - i, 13}));
  syrk(exec, "L", "T", 1, a, 0, c);
  EXPECT_EQ(numbers_in(c), (Numbers{5, 2.0 + 3.0 * i, 6.0 + i, 8}));
  EXPECT_THROW(herk(exec, "L", "T", 1, a, 0, c), std::invalid_argument);
  EXPECT_THROW(syrk(exec, "L", "C", 1, a, 0, c), std::invalid_argument);
}

// Such as a part of a Fortran array of reals.
TEST(ComplexCalls, TakeNumbersThatAreAlignedOnlyAsTheirParts) {
  constexpr int n = 40;
  const Kokkos::DefaultHostExecutionSpace exec;
  const Kokkos::View<double*, Kokkos::HostSpace> parts("parts", 2 * n * n + 1);
  const Matrix a(reinterpret_cast<Z*>(parts.data() + 1), n, n);
  const Kokkos::View<int, Kokkos::HostSpace> info("info");
  for (int at = 0; at < n; ++at) a(at, at) = 4;
  a(n - 1, 0) = 2.0 * i;
  cholesky(exec, a, info);
  exec.fence();
  EXPECT_EQ(a(n - 1, 0), i);
  EXPECT_DOUBLE_EQ(a(n - 1, n - 1).real(), std::sqrt(3.0));
}

using Held = Kokkos::complex<double>;
using Matrices = Kokkos::View<Held***, Kokkos::LayoutRight>;
using Member = Kokkos::TeamPolicy<>::member_type;

// Matrix 0 holds A, and the others the identity. They become A's factor F, A⁻¹ by a solve, A⁻¹, the
// triangle of A again, and Fᴴ by trmm and its inverse by trsm.
template <bool Serial>
struct EveryForm {
  Matrices all;
  bool upper;

  KOKKOS_INLINE_FUNCTION auto at(int index) const {
    return Kokkos::subview(all, index, Kokkos::ALL, Kokkos::ALL);
  }

  template <class OneThread, class Team, class... Arguments>
  KOKKOS_INLINE_FUNCTION static void call(const Member& member, const Arguments&... arguments) {
    if constexpr (Serial) {
      Kokkos::single(Kokkos::PerTeam(member), [&] { OneThread::invoke(arguments...); });
    } else {
      Team::invoke(member, arguments...);
    }
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Member& member) const {
    const Triangle triangle = upper ? Triangle::upper : Triangle::lower;
    const char* const uplo = upper ? "U" : "L";
    const char* const trans = upper ? "C" : "N";
    call<SerialCholesky, TeamCholesky>(member, at(0), triangle);
    call<SerialCholeskySolve, TeamVectorCholeskySolve>(member, at(0), at(1), triangle);
    call<SerialCholeskyInverse, TeamCholeskyInverse>(member, at(0), at(2), triangle);
    call<SerialHerk, TeamVectorHerk>(member, uplo, trans, 1, at(0), 0, at(3));
    call<SerialTrmm, TeamTrmm>(member, "L", uplo, "C", "N", 1, at(0), at(4));
    call<SerialTrsm, TeamVectorTrsm>(member, "R", uplo, "C", "N", Held(0, 6), at(0), at(5));
  }
};

template <bool Serial>
void check_forms(bool upper) {
  const Matrices all("all", 6, 2, 2);
  const auto mirror = Kokkos::create_mirror_view(all);
  Z* const numbers = reinterpret_cast<Z*>(mirror.data());
  for (int at = 0; at < 6; ++at) mirror(at, 0, 0) = mirror(at, 1, 1) = 1;
  // Of a lower triangle, or its adjoint.
  const auto triangle = [](bool turned, Z first, Z below, Z last) {
    return turned ? Numbers{std::conj(first), std::conj(below), 0, std::conj(last)}
                  : Numbers{first, 0, below, last};
  };
  const Numbers a = triangle(upper, 4, 2.0 + 2.0 * i, 11);
  std::copy(a.begin(), a.end(), numbers);
  Kokkos::deep_copy(all, mirror);
  Kokkos::parallel_for(Kokkos::TeamPolicy<>(1, Kokkos::AUTO), EveryForm<Serial>{all, upper});
  Kokkos::deep_copy(mirror, all);

  const Numbers inverse = {11.0 / 36, (-2.0 + 2.0 * i) / 36.0, (-2.0 - 2.0 * i) / 36.0, 4.0 / 36};
  Numbers solved = triangle(!upper, 3, -1.0 - i, 2);
  for (Z& entry : solved) entry *= i;
  const Numbers expected[] = {triangle(upper, 2, 1.0 + i, 3),  inverse, inverse, a,
                              triangle(!upper, 2, 1.0 + i, 3), solved};
  for (int at = 0; at < 24; ++at)
    EXPECT_LT(std::abs(numbers[at] - expected[at / 4][at % 4]), 1e-15) << at << ", upper " << upper;
}

TEST(ComplexCalls, EveryFormInAKernel) {
  for (const bool upper : {false, true}) {
    check_forms<true>(upper);
    check_forms<false>(upper);
  }
}

}  // namespace on_complex
}  // namespace
}  // namespace kiln::support
