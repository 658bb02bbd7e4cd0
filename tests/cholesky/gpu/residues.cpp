// Doubles by residues, on a device that poses as a small one so that short inputs get them.

#include <cuda_runtime_api.h>

#include "cholesky/fixture.hpp"

namespace kiln::support {
namespace {

class ResidueFixture : public OnHopperOrB200<CholeskyFixture> {
 protected:
  void SetUp() override {
    OnHopperOrB200::SetUp();
    if (!IsSkipped()) pose_with(3);
  }

  void pose_with(int multiprocessors) {
    switch_to(make_cuda_target(Pose{target().capability(), multiprocessors}));
  }

  Factors emulated(const std::vector<std::vector<double>>& matrices, Index n,
                   const Form& form = {}) const {
    Factors factors = factor(matrices, n, form);
    EXPECT_NE(last_kernel().name.find("cholesky_residues"), std::string_view::npos);
    return factors;
  }
};

KILN_SUITE(CholeskyResidues, ResidueFixture);
KILN_SUITE(LongCholeskyResidues, ResidueFixture);
KILN_SUITE(LargeCholeskyResidues, WhenAsked<ResidueFixture>);

TEST_P(LongCholeskyResidues, EveryFamilyMeetsTheRuleAlsoOnAUnitDiagonal) {
  constexpr Index n = 650;
  const auto check = [&](Family family) {
    SCOPED_TRACE(int(family));
    std::vector<double> a = make_matrix<double>(family, n, 1);
    // A wider spread of the diagonal would be left to native arithmetic.
    if (family == Family::graded) {
      a = make_matrix<double>(Family::dense, n, 1);
      for (Index at = 0; at < n * n; ++at) a[at] *= std::pow(3.0, at / n % 7 + at % n % 7);
    }
    Factors factors = emulated({a}, n);
    expect_accurate(a, n, factors, 0);
    std::vector<int> exponents(n);
    for (Index i = 0; i < n; ++i) exponents[i] = std::ilogb(a[i * n + i]) / 2;
    for (Index at = 0; at < n * n; ++at) {
      a[at] = std::ldexp(a[at], -exponents[at / n] - exponents[at % n]);
      factors.l[0][at] = std::ldexp(factors.l[0][at], -exponents[at / n]);
    }
    expect_accurate(a, n, factors, 0);
  };
  for (const Family family : all_families) check(family);
  for (const Family family : structured_families) check(family);
}

TEST_P(CholeskyResidues, EveryFormAndDeviceGivesTheSameBits) {
  for (const Index n : {512, 513, 769}) {
    const auto matrices = dense_batch<double>(2, n);
    pose_with(3);
    const Factors expected = emulated(matrices, n);
    expect_accurate(matrices[1], n, expected, 1);
    pose_with(4);
    for (const Form& form : {Form{Layout::left, Triangle::lower, true},
                             Form{Layout::misaligned, Triangle::upper, false}})
      EXPECT_TRUE(emulated(matrices, n, form).l == expected.l) << n;
  }
}

TEST_P(CholeskyResidues, TheFirstBadPivotIsNamedEvenIfItsRowWraps) {
  constexpr Index n = 600;
  const auto info_with = [&](std::vector<double> a, Index row, Index column, double value) {
    a[row * n + column] = value;
    return emulated({a}, n).info[0];
  };
  const std::vector<double> identity = scaled_identity(n, 1.0);
  for (const double value : {1.0, 1.3, 2.0, 7.0, 256.0, 1e30, 1e300, HUGE_VAL, not_a_number})
    EXPECT_EQ(info_with(identity, n - 1, 0, value), n) << value;
  std::vector<double> dense = make_matrix<double>(Family::dense, n, 1);
  dense.back() = -1;
  for (const Index row : {3, 255, 256, 400, 512}) {
    EXPECT_EQ(info_with(dense, row, row, -1e-9), row + 1);
    EXPECT_EQ(info_with(dense, row, row, not_a_number), row + 1);
    EXPECT_EQ(info_with(dense, row, row / 3, 40), row + 1);
  }
}

TEST_P(CholeskyResidues, PivotsAtTheEndsOfTheRange) {
  constexpr Index n = 530;
  using Limits = std::numeric_limits<double>;
  for (const double pivot : {Limits::denorm_min(), Limits::min() / 3, Limits::max(), HUGE_VAL}) {
    const Factors factors = emulated({scaled_identity(n, pivot)}, n);
    EXPECT_EQ(factors.info[0], 0);
    EXPECT_EQ(std::nextafter(factors.l[0].back(), std::sqrt(pivot)), std::sqrt(pivot)) << pivot;
  }
}

TEST_P(CholeskyResidues, WhatTheOutputHeldDoesNotMatter) {
  constexpr Index n = 520;
  const Array<double, 3> a(target(), {1, n, n}), l(target(), {1, n, n});
  const Array<int, 1> info(target(), {1});
  for (const Family family : {Family::near_underflow, Family::near_overflow}) {
    const std::vector<double> matrix = make_matrix<double>(family, n, 1);
    const std::vector<double> expected = emulated({matrix}, n).l[0];
    for (const double held : {0.0, 1e300}) {
      run(CholeskyProblem<double>{*a.set(matrix), *l.fill(held), *info, Triangle::lower,
                                  OtherTriangle::zero});
      EXPECT_TRUE(l.get() == expected) << held;
    }
  }
}

// The rule would not notice if the rest of a pinned row were lost, but a solution would.
TEST_P(CholeskyResidues, AMatrixWithPenaltiesKeepsNativeArithmetic) {
  constexpr Index n = 530;
  std::vector<std::vector<double>> matrices(3, make_matrix<double>(Family::sparse_fill, n, 1));
  matrices[0][400 * n + 400] = 1e30;
  matrices[1][400 * n + 400] = 1e6;
  matrices[2][400 * n + 400] = HUGE_VAL;
  for (const bool in_place : {false, true}) {
    Form form{Layout::right, Triangle::lower, in_place};
    const Factors found = emulated(matrices, n, form);
    expect_accurate(matrices[1], n, found, 1);
    form.accuracy = Accuracy::native;
    const Factors native = factor(matrices, n, form);
    for (const int at : {0, 1, 2}) EXPECT_EQ(found.l[at] == native.l[at], at != 1) << at;
  }
}

TEST_P(CholeskyResidues, AShiftGivesTheBitsOfTheShiftedMatrixInTheMemoryThatTheQueryNames) {
  constexpr Index n = 520;
  std::vector<double> given = make_matrix<double>(Family::low_rank, n, 1);
  const Array<double, 3> a(target(), {1, n, n});
  const Array<double, 1> shift(target(), {1});
  const Array<int, 1> info(target(), {1});
  const CholeskyProblem<double> problem{
      *a.set(given),    *a, *info, Triangle::lower, OtherTriangle::zero, Accuracy::full,
      *shift.fill(1000)};
  Workspace workspace;
  run(problem, &workspace);
  EXPECT_EQ(workspace.bytes(), target().workspace_bytes(problem));
  for (Index i = 0; i < n; ++i) given[i * n + i] += 1000;
  EXPECT_TRUE(a.get() == emulated({given}, n).l[0]);
}

TEST_P(LongCholeskyResidues, RepeatTheirBitsBesideABusyStream) {
  constexpr Index n = 600;
  const std::vector<double> matrix = make_matrix<double>(Family::dense, n, 1);
  const std::vector<double> expected = emulated({matrix}, n).l[0];
  const auto other = target().another();
  const Buffer<int> busy(*other, 1 << 26);
  busy.repeat({1});
  const Array<double, 3> a(target(), {1, n, n}), l(target(), {1, n, n});
  const Array<int, 1> info(target(), {1});
  a.set(matrix);
  Workspace workspace;
  // The model of a Blackwell is slow.
  for (int repeat = 0; repeat < (is_blackwell() ? 10 : 200); ++repeat) {
    other->run(ScanProblem<int, int>{ScanKind::inclusive, busy.vector(), busy.vector()}, nullptr);
    run(CholeskyProblem<double>{*a, *l, *info, Triangle::lower, OtherTriangle::zero}, &workspace);
    ASSERT_TRUE(l.get() == expected) << repeat;
  }
}

TEST_P(LargeCholeskyResidues, LeaveTheCallToTheNativeKernelIfMemoryIsShort) {
  constexpr Index n = 2048;
  const Array<double, 3> a(target(), {1, n, n}), l(target(), {1, n, n});
  const Array<int, 1> info(target(), {1});
  CholeskyProblem<double> problem{*a.set(make_matrix<double>(Family::dense, n, 1)),
                                  *l,
                                  *info,
                                  Triangle::lower,
                                  OtherTriangle::zero,
                                  Accuracy::native};
  Workspace workspace;
  run(problem, &workspace);
  const std::vector<double> native = l.get();
  l.fill(0);
  problem.accuracy = Accuracy::full;

  std::vector<std::shared_ptr<void>> hoard;
  for (std::size_t bytes = std::size_t{1} << 40; bytes >= 1 << 20; bytes /= 2) {
    for (void* memory = nullptr; cudaMalloc(&memory, bytes) == cudaSuccess;)
      hoard.emplace_back(memory, cudaFree);
  }
  cudaGetLastError();
  run(problem, &workspace);
  hoard.clear();
  EXPECT_TRUE(l.get() == native);
  run(problem, &workspace);
  EXPECT_FALSE(l.get() == native);
}

}  // namespace
}  // namespace kiln::support
