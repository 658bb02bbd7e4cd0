// The kernel queries and the self-check, as released.

#include <kiln/kiln.hpp>
#include <sstream>

#include "released/views.hpp"

namespace released {
namespace {

void expect_portable(const kiln::Kernel& kernel, const std::string& operation) {
  EXPECT_EQ(kernel.name, "kiln::portable::" + operation);
  EXPECT_TRUE(kernel.is_portable());
  EXPECT_FALSE(kernel.reason.empty());
}

void expect_portable_names(const kiln::Options& options) {
  const Exec exec;
  const auto a = filled<float**>({1}, 2, 2);
  const auto x = filled<float*>({1}, 16);
  const auto y = filled<float*>({1}, 2);
  const auto result = filled<float>({0});
  const auto halves = filled<kiln::half**>({1}, 2, 2);
  const kiln::Nvfp4 q{filled<std::uint8_t**>({0}, 2, 8), filled<std::uint8_t**>({0}, 2, 1)};
  expect_portable(kiln::cholesky_kernel(exec, a, filled<int>({0}), options), "cholesky");
  expect_portable(kiln::cholesky_solve_kernel(exec, a, y, options), "cholesky_solve");
  expect_portable(kiln::cholesky_logdet_kernel(exec, a, result, options), "cholesky_logdet");
  expect_portable(kiln::gemm_kernel(exec, "N", "T", 1, halves, halves, 0, a, options), "gemm");
  expect_portable(kiln::gemv_kernel(exec, q, x, y, options), "gemv");
  expect_portable(kiln::sum_kernel(exec, x, result, options), "sum");
  expect_portable(kiln::scan_kernel(exec, x, x, options), "scan");
}

TEST(Released, AForcedPathIsPortable) {
  kiln::Options options;
  options.path = kiln::Path::portable;
  expect_portable_names(options);
  EXPECT_TRUE(kiln::self_check(Exec{}, options).kernels.empty());
}

TEST(Released, AHostIsPortableWithEveryInstructionSet) {
  if (std::string_view(Exec::name()) != Kokkos::DefaultHostExecutionSpace::name())
    GTEST_SKIP() << "the default execution space is not a host";
  using kiln::Simd;
  for (const Simd simd : {Simd::automatic, Simd::avx512, Simd::avx2, Simd::plain, Simd::none}) {
    kiln::Options options;
    options.simd = simd;
    expect_portable_names(options);
  }
}

TEST(Released, TheSelfCheckReportsALineForEachKernel) {
  const kiln::SelfCheckReport report = kiln::self_check(Exec{});
  EXPECT_TRUE(report.passed());
  std::string expected;
  for (const kiln::SelfCheckReport::Entry& entry : report.kernels)
    expected += std::string(entry.kernel) + ": passed" + entry.fault + "\n";
  std::ostringstream printed;
  printed << report;
  EXPECT_EQ(printed.str(), expected);
}

}  // namespace
}  // namespace released
