// Factors a batch of covariance matrices, some of them faulty, and packs the log-determinants of
// the sound ones into a list.

#include <cmath>
#include <cstdio>
#include <kiln/kiln.hpp>

constexpr int batch = 1000;
constexpr int n = 24;
constexpr double correlation = 0.5;

bool run(const Kokkos::DefaultExecutionSpace& exec) {
  const Kokkos::RangePolicy<> matrices(exec, 0, batch);

  // A(i, j) = correlation^|i − j|, but every tenth matrix has a negative variance.
  const Kokkos::View<double***> a("a", batch, n, n);
  Kokkos::parallel_for(
      "fill", matrices, KOKKOS_LAMBDA(int b) {
        for (int j = 0; j < n; ++j) {
          for (int i = j; i < n; ++i) a(b, i, j) = i == j ? 1 : correlation * a(b, i - 1, j);
        }
        if (b % 10 == 0) a(b, 5, 5) = -1;
      });

  const Kokkos::View<int*> info("info", batch);
  kiln::cholesky(exec, a, info);
  const Kokkos::View<double*> all("all", batch);
  kiln::cholesky_logdet(exec, a, all);

  const Kokkos::View<int*> place("place", batch);
  Kokkos::parallel_for(
      "mark", matrices, KOKKOS_LAMBDA(int b) { place(b) = info(b) == 0 ? 1 : 0; });
  const auto sound = kiln::sum(exec, place);
  kiln::exclusive_scan(exec, place, place);

  const Kokkos::View<double*> logdet("logdet", sound);
  Kokkos::parallel_for(
      "pack", matrices, KOKKOS_LAMBDA(int b) {
        if (info(b) == 0) logdet(place(b)) = all(b);
      });

  const double mean = kiln::sum(exec, logdet) / static_cast<double>(sound);
  const double expected = (n - 1) * std::log(1 - correlation * correlation);
  const std::string kernel(kiln::cholesky_kernel(exec, a, info).name);
  std::printf("%s factored %d of %d matrices; mean log-determinant %.10f, expected %.10f\n",
              kernel.c_str(), static_cast<int>(sound), batch, mean, expected);
  return sound == batch - batch / 10 && std::abs(mean - expected) < 1e-10;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run(Kokkos::DefaultExecutionSpace{}) ? 0 : 1;
}
