// The rows that reach a vendor's BLAS, at the least orders that they take.

#include "kokkos/vendor.hpp"

#include <kiln/dispatch/dispatcher.hpp>

#include "inverse/fixture.hpp"
#include "solve/fixture.hpp"
#include "triangular/fixture.hpp"

namespace kiln::support {
namespace {

std::vector<NamedTarget> generic_target() {
  return {{"generic", [] { return make_kokkos_target(Path::generic); }}};
}

template <class Fixture>
class WithVendor : public Fixture {
 protected:
  void SetUp() override {
    if (vendor == Vendor::none || dispatch::environment_forces_portable())
      GTEST_SKIP() << "no vendor's BLAS serves this execution space";
    Fixture::SetUp();
  }

  void expect_row(const std::string& name) const {
    EXPECT_EQ(this->last_kernel().name, "kiln::kokkos_kernels::" + name);
  }
  void expect_teams() const { EXPECT_TRUE(this->last_kernel().is_portable()); }
};

KILN_SUITE_ON(VendorCholesky, WithVendor<CholeskyFixture>, generic_target());
KILN_SUITE_ON(LongVendorCholesky, WithVendor<CholeskyFixture>, generic_target());
KILN_SUITE_ON(VendorTriangular, WithVendor<TriangularFixture>, generic_target());
KILN_SUITE_ON(VendorSolve, WithVendor<SolveFixture>, generic_target());
KILN_SUITE_ON(VendorInverse, WithVendor<InverseFixture>, generic_target());

TEST_P(VendorCholesky, OutOfPlace) {
  expect_accurate<float>({make_matrix<float>(Family::constant_correlation, 1541, 1)}, 1541);
  expect_row("cholesky_by_gemm");
}

TEST_P(VendorCholesky, InPlaceBesideAFailure) {
  constexpr Index n = 1536;
  std::vector<std::vector<double>> a{scaled_identity(n, 1.0),
                                     make_matrix<double>(Family::gaussian, n, 1)};
  a[0][1300 * n + 1300] = -1;
  const Factors factors = factor(a, n, {Layout::padded_right, Triangle::upper, true});
  expect_row("cholesky_by_gemm");
  EXPECT_EQ(factors.info[0], 1301);
  expect_accurate(a[1], n, factors, 1);
}

// tests/residuals has every family.
TEST_P(LongVendorCholesky, ALastBlockColumnOfOneEntry) {
  constexpr Index n = 2049;
  expect_accurate<float>({make_matrix<float>(Family::brownian, n, 1)}, n, {Layout::left});
  expect_row("cholesky_by_gemm");
}

TEST_P(LongVendorCholesky, AShiftAndItsWorkspace) {
  constexpr Index n = 1600;
  const Array<float, 3> a(target(), {1, n, n});
  const Array<float, 1> shift(target(), {1});
  const Array<int, 1> info(target(), {1});
  CholeskyProblem<float> p{*a.set(scaled_identity(n, -5.0F)), *a, *info};
  p.shift = *shift.fill(9);
  Workspace workspace;
  run(p, &workspace);
  expect_row("cholesky_by_gemm");
  EXPECT_EQ(workspace.bytes(), target().workspace_bytes(p));
  EXPECT_TRUE(a.get() == scaled_identity(n, 2.0F));
}

TEST_P(VendorTriangular, EveryFormInBothLayouts) {
  for (std::uint64_t bits = 0; bits < 16; ++bits) {
    TriangularCall call = TriangularCall::numbered(bits);
    call.alpha = bits % 3 == 0 ? 1 : -0.5;
    call.of_a = call.of_b = Layout::padded_right;
    expect_both<double>({345, 345, 345}, 18, call);
    expect_row("trmm_by_gemm");
    // For one matrix, `left` is column-major.
    call.of_a = random_bits(1, bits) % 2 == 0 ? Layout::left : Layout::right;
    call.of_b = random_bits(2, bits) % 2 == 0 ? Layout::left : Layout::padded_right;
    expect_both<float>({260}, 17, call);
    expect_row(vendor == Vendor::full ? "trmm" : "trmm_by_gemm");
  }
}

TEST_P(VendorTriangular, EveryFamilyOfFactors) {
  for (const Matrix<float>& l : every_factor<float>(300)) {
    const Batch<float> one{l};
    expect_rule<TriangularKind::solve>(one, times_modest(one, 16, false));
    expect_row(vendor == Vendor::full ? "trsm" : "trsm_by_gemm");
  }
}

// One running sum over a whole row would lose every small term.
TEST_P(VendorTriangular, LikeTermsAddUpAccurately) {
  constexpr Index n = 520;
  const auto l = Matrix<float>::of(n, n, [](Index i, Index k) {
    return k == (i % 2 == 0 ? 0 : i) ? 1 : 0.99 * roundoff<float>;
  });
  expect_rule<TriangularKind::multiply, float>(
      {l.lower(0)}, {Matrix<float>::of(n, 32, [](Index, Index) { return 1; })});
  expect_row(vendor == Vendor::full ? "trmm" : "trmm_by_gemm");
}

TEST_P(VendorTriangular, WhatTheBlasCannotTakeGoesToTheTeams) {
  TriangularCall call;
  call.of_b = Layout::strided;
  expect_both<float>({260}, 17, call);
  expect_teams();
  call = {};
  call.mixed = true;
  expect_both<float>({260, 3}, 17, call);
  expect_teams();
}

TEST_P(VendorSolve, BothSweeps) {
  expect_solved(dense<float>(1, 300, 20));
  expect_row("cholesky_solve");
  expect_solved(dense<double>(3, 345, 20), {Layout::right, Triangle::upper});
  expect_row("cholesky_solve");
}

TEST_P(VendorInverse, InPlaceAndOutOfPlace) {
  constexpr Index n = 1070;
  expect_rule<float>({{n, n, make_matrix<float>(Family::gaussian, n, 1)}}, {}, Layout::left);
  expect_row("cholesky_inverse");
  expect_rule<double>({{n, n, make_matrix<double>(Family::brownian, n, 1)}},
                      {Layout::right, Triangle::upper, true});
  expect_row("cholesky_inverse");
}

}  // namespace
}  // namespace kiln::support
