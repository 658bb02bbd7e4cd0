// What Kiln promises an application that is compiled and linked with -ffast-math. The checks here
// use bits and volatile, since the compiler may assume that no NaN exists and reorder any sum.

#include <cstdio>
#include <kiln/kiln.hpp>

namespace {

using Exec = Kokkos::DefaultHostExecutionSpace;
template <class T>
using View = Kokkos::View<T, Kokkos::LayoutRight, Kokkos::HostSpace>;
using kiln::detail::bit_cast;

int failures = 0;

void expect(bool holds, const char* promise) {
  if (holds) return;
  std::printf("broken: %s\n", promise);
  ++failures;
}

float from_bits(std::uint32_t given) {
  const volatile std::uint32_t bits = given;
  return bit_cast<float>(std::uint32_t{bits});
}

std::uint32_t bits(float value) {
  const volatile auto found = bit_cast<std::uint32_t>(value);
  return found;
}

// Identity matrices, but for the fourth pivot.
View<float***> matrices(int batch, int n, float pivot) {
  View<float***> a("a", batch, n, n);
  for (int at = 0; at < batch * n; ++at) a(at / n, at % n, at % n) = at % n == 3 ? pivot : 1;
  return a;
}

void check_info(const kiln::Options& options) {
  const std::pair<std::uint32_t, int> pivots[] = {
      {0x7FC00000, 4}, {0xBF800000, 4}, {0, 4}, {1, 0}, {0x7F800000, 0}};
  for (const auto& [pivot, expected] : pivots) {
    for (const auto& [batch, n] : {std::pair(64, 8), std::pair(1, 8), std::pair(2, 70)}) {
      const View<int*> info("info", batch);
      kiln::cholesky(Exec{}, matrices(batch, n, from_bits(pivot)), info, options);
      expect(std::count(info.data(), info.data() + batch, expected) == batch, "info");
    }
  }
}

void check_in_kernel() {
  for (const std::uint32_t pivot : {0x7FC00000U, 0xBF800000U}) {
    const auto a = Kokkos::subview(matrices(1, 8, from_bits(pivot)), 0, Kokkos::ALL, Kokkos::ALL);
    expect(kiln::SerialCholesky::invoke(a) == 4, "info in a kernel");
  }
}

// A strong correlation, whose factor is lost if the compiler joins Kiln's partial sums into one.
template <class Factor>
void check_residual(const Factor& factor) {
  constexpr int n = 300;
  const auto entry = [](int i, int j) { return i == j ? 1 : 0.9999F; };
  const View<float**> l("l", n, n);
  for (int at = 0; at < n * n; ++at) l(at / n, at % n) = entry(at / n, at % n);
  expect(factor(l) == 0, "a strong correlation is positive definite");
  double largest = 0;
  for (int i = 0; i < n; ++i) {
    double row = 0;
    for (int j = 0; j < n; ++j) {
      double product = 0;
      for (int k = 0; k <= std::min(i, j); ++k) product += double{l(i, k)} * l(j, k);
      row += std::abs(product - entry(i, j));
    }
    largest = std::max(largest, row);
  }
  expect(largest / n <= 16 * 0x1p-24, "the residual");
}

float pairwise(const View<float*>& x, std::size_t first, std::size_t count) {
  if (first >= x.size()) return 0;
  if (count == 1) return x(first);
  const volatile float left = pairwise(x, first, count / 2);
  const volatile float right = pairwise(x, first + count / 2, count / 2);
  return left + right;
}

// Returns a hash of the scan's bits.
std::uint32_t check_sum_and_scan(const kiln::Options& options) {
  const View<float*> x("x", 100003);
  for (std::uint32_t i = 0; i < x.size(); ++i)
    x(i) = from_bits((i * 2654435761U & 0x81FFFFFF) | 0x3E000000);
  expect(bits(kiln::sum(Exec{}, x, options)) == bits(pairwise(x, 0, 1 << 17)), "the sum's bits");
  const View<float*> squares("squares", x.size());
  for (std::size_t i = 0; i < x.size(); ++i) squares(i) = x(i) * x(i);
  expect(bits(kiln::dot(Exec{}, x, x, options)) == bits(pairwise(squares, 0, 1 << 17)),
         "the dot product's bits");
  kiln::inclusive_scan(Exec{}, x, x, options);
  std::uint32_t hash = 0;
  for (std::size_t i = 0; i < x.size(); ++i) hash = 31 * hash + bits(x(i));
  std::fill_n(x.data(), x.size(), from_bits(1));  // deep_copy would take this for zero.
  expect(bits(kiln::sum(Exec{}, x, options)) == x.size(), "a sum of subnormal numbers");
  return hash;
}

void check_quantize() {
  const View<float*> x("x", 32);
  Kokkos::deep_copy(x, 6);
  x(20) = from_bits(0x7FC00000);
  const View<float> global("global");
  const kiln::Nvfp4 q{View<std::uint8_t*>("values", 16), View<std::uint8_t*>("scales", 2), global};
  kiln::find_global_scale(Exec{}, x, global);
  kiln::quantize(Exec{}, x, q);
  expect(q.scales(0) == 0x7E && q.scales(1) == 0x7F, "a block's scale");
  q.values(0) = 0x08;
  kiln::dequantize(Exec{}, q, x);
  expect(bits(x(0)) == 0x80000000 && (bits(x(16)) & 0x7FFFFFFF) > 0x7F800000, "-0 and NaN");
}

void check_conversions() {
  const float nan = from_bits(0x7FFFFFFF), infinity = from_bits(0x7F800000);
  expect(kiln::half(nan).bits == 0x7FFF && kiln::bfloat16(nan).bits == 0x7FFF, "a 16-bit NaN");
  expect(kiln::half(infinity).bits == 0x7C00, "a 16-bit infinity");
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  kiln::Options teams;
  teams.simd = kiln::Simd::none;
  for (const kiln::Options& options : {kiln::Options{}, teams}) {
    check_info(options);
    check_residual([&](const View<float**>& a) {
      const View<int> info("info");
      kiln::cholesky(Exec{}, a, info, options);
      return info();
    });
  }
  check_in_kernel();
  check_residual([](const View<float**>& a) { return kiln::SerialCholesky::invoke(a); });
  expect(check_sum_and_scan({}) == check_sum_and_scan(teams), "the scan's bits");
  check_quantize();
  check_conversions();
  return failures == 0 ? 0 : 1;
}
