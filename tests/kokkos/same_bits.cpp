// Sums and scans on every execution space that this Kokkos has, and with teams of any size.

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
void for_each_portable_way(const Visit& visit) {
  for (const int team_size : {0, 1, 2, 3, 32}) {
    SCOPED_TRACE(testing::Message() << "team_size " << team_size);
    const Options options{nullptr, Path::portable, Triangle::lower, team_size};
#ifdef KOKKOS_ENABLE_SERIAL
    visit(Kokkos::Serial{}, options);
#endif
#if defined(KOKKOS_ENABLE_OPENMP) && KOKKOS_VERSION >= 40200
    visit(Kokkos::OpenMP(1), options);
#endif
    visit(Kokkos::DefaultHostExecutionSpace{}, options);
    visit(Exec{}, options);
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
  const auto terms = exact_terms<float>(100003);
  Values first;
  for_each_portable_way([&](const auto& exec, const Options& options) {
    const auto x = view_on(exec, terms);
    inclusive_scan(exec, x, x, options);
    if (first.empty()) first = values_of(x);
    EXPECT_TRUE(values_of(x) == first) << exec.name();
  });
}

}  // namespace
}  // namespace kiln::support
