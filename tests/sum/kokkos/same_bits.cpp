// Results on every execution space that this Kokkos has, and with teams of any size.

#include "kokkos/views.hpp"
#include "support/summands.hpp"

namespace kiln::support {
namespace {

template <class Space, class T>
Kokkos::View<T*, Space> view_on(const Space& /*exec*/, const std::vector<T>& values) {
  Kokkos::View<T*, Space> view("x", values.size());
  Kokkos::deep_copy(view, Kokkos::View<const T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(
                              values.data(), values.size()));
  return view;
}

template <class Visit>
void for_each_host_space(const Options& options, const Visit& visit) {
#ifdef KOKKOS_ENABLE_SERIAL
  visit(Kokkos::Serial{}, options);
#endif
#if defined(KOKKOS_ENABLE_OPENMP) && KOKKOS_VERSION >= 40200
  visit(Kokkos::OpenMP(1), options);
#endif
  visit(Kokkos::DefaultHostExecutionSpace{}, options);
}

Options portable_way(int team_size, Simd simd) {
  return {nullptr, Path::portable, Triangle::lower, team_size, Accuracy::full, simd};
}

template <class Visit>
void for_each_portable_way(const Visit& visit) {
  for (const int team_size : {0, 1, 2, 3, 32}) {
    SCOPED_TRACE(testing::Message() << "team_size " << team_size);
    for_each_host_space(portable_way(team_size, Simd::none), visit);
    visit(Exec{}, portable_way(team_size, Simd::none));
  }
  for (const Simd simd : {Simd::avx512, Simd::avx2, Simd::neon, Simd::plain}) {
    SCOPED_TRACE(testing::Message() << "simd " << static_cast<int>(simd));
    for_each_host_space(portable_way(0, simd), visit);
  }
}

TEST(SameBits, Sum) {
  for (const KnownSum& known : known_sums) {
    const auto floats = exact_terms<float>(known.n);
    const auto halves = exact_terms<half>(known.n);
    const auto check = [&](const auto& exec, const Options& options) {
      EXPECT_EQ(sum(exec, view_on(exec, floats), options), known.of_floats) << exec.name();
      EXPECT_EQ(sum(exec, view_on(exec, halves), options), known.of_halves) << exec.name();
    };
    for_each_portable_way(check);
    check(Exec{}, Options{});
  }
}

TEST(SameBits, PortableScan) {
  const auto floats = exact_terms<float>(100003);
  std::vector<double> thirds = doubles(floats);
  for (double& term : thirds) term /= 3;
  std::vector<Values> first;
  for_each_portable_way([&](const auto& exec, const Options& options) {
    const auto x = view_on(exec, floats);
    const auto y = view_on(exec, thirds);
    inclusive_scan(exec, x, x, options);
    exclusive_scan(exec, y, y, options);
    if (first.empty()) first = {values_of(x), values_of(y)};
    EXPECT_TRUE(values_of(x) == first[0] && values_of(y) == first[1]) << exec.name();
  });
}

// Long enough for a host to write it past the caches, which it does not do in place.
TEST(LongSameBits, AScanThatOutrunsTheCaches) {
  const Kokkos::DefaultHostExecutionSpace exec;
  const auto terms = exact_terms<float>(4500001);
  const auto expected = view_on(exec, terms);
  inclusive_scan(exec, expected, expected);
  for (const Simd simd : {Simd::avx512, Simd::avx2, Simd::neon, Simd::plain}) {
    const auto y = view_on(exec, terms);
    inclusive_scan(exec, view_on(exec, terms), y, portable_way(0, simd));
    EXPECT_TRUE(values_of(y) == values_of(expected));
  }
}

TEST(SameBits, ProductsAndFactorsWithAnyNumberOfThreads) {
  using Matrix = Kokkos::View<float**, Kokkos::LayoutRight, Kokkos::HostSpace>;
  using Halves = Kokkos::View<half**, Kokkos::LayoutRight, Kokkos::HostSpace>;
  constexpr int n = 730;
  const Values terms = doubles(exact_terms<half>(1009));
  const auto a = make_view<Matrix>(terms, n, n);
  const auto b = make_view<Halves>(terms, n, 150);
  for (int i = 0; i < n; ++i) a(i, i) = 1e6;
  std::vector<Values> first;
  for_each_host_space({}, [&](const auto& exec, const Options& options) {
    const Matrix l("l", n, n);
    const Kokkos::View<int, Kokkos::HostSpace> info("info");
    cholesky(exec, a, l, info, options);
    std::vector<Values> results = {values_of(l)};
    EXPECT_EQ(info(), 0);
    for (const int m : {5, 100}) {
      const Matrix c("c", m, n);
      gemm(exec, "N", "T", 1, Kokkos::subview(b, std::pair(0, m), Kokkos::ALL), b, 0, c, options);
      results.push_back(values_of(c));
    }
    if (first.empty()) first = results;
    EXPECT_TRUE(results == first) << exec.name();
  });
}

}  // namespace
}  // namespace kiln::support
