// The log-likelihood of one series under several Gaussian processes, with covariance ρ^|i − j|.
// With ρ = 1 that is singular, so the model is retried with a little jitter on its diagonal.

#include <cmath>
#include <cstdio>
#include <kiln/kiln.hpp>

constexpr int models = 8;
constexpr int n = 60;

KOKKOS_INLINE_FUNCTION double correlation(int model) { return (model + 1.0) / models; }
KOKKOS_INLINE_FUNCTION double observed(int i) { return 1 + 0.001 * (i % 7); }

// yᵀ·K⁻¹·y + log det K in closed form: by Sherman–Morrison if ρ = 1, and else as a Markov chain.
double known_misfit(double rho, double jitter) {
  double sum = observed(0);
  double squares = sum * sum;
  double steps = 0;
  for (int i = 1; i < n; ++i) {
    sum += observed(i);
    squares += observed(i) * observed(i);
    steps += std::pow(observed(i) - rho * observed(i - 1), 2);
  }
  if (rho == 1)
    return (squares - sum * sum / (n + jitter)) / jitter + (n - 1) * std::log(jitter) +
           std::log(n + jitter);
  return observed(0) * observed(0) + steps / (1 - rho * rho) + (n - 1) * std::log(1 - rho * rho);
}

bool run(const Kokkos::DefaultExecutionSpace& exec) {
  const Kokkos::RangePolicy<> each_model(exec, 0, models);
  const Kokkos::View<double***, Kokkos::LayoutRight> k("k", models, n, n), l("l", models, n, n);
  const Kokkos::View<double**> alpha("alpha", models, n);
  Kokkos::parallel_for(
      "covariance", each_model, KOKKOS_LAMBDA(int m) {
        for (int j = 0; j < n; ++j) {
          alpha(m, j) = observed(j);
          for (int i = j; i < n; ++i) k(m, i, j) = i == j ? 1 : correlation(m) * k(m, i - 1, j);
        }
      });

  // Out of place, so that k is still there for a retry.
  const Kokkos::View<int*> info("info", models);
  const Kokkos::View<double*> shift("shift", models), jitters("jitters", models);
  kiln::cholesky(exec, k, l, info);
  for (int retry = 0; kiln::sum(exec, info) > 0; ++retry) {
    if (retry == 6) return false;
    const double jitter = std::pow(10.0, retry - 6);
    Kokkos::parallel_for(
        "jitter", each_model, KOKKOS_LAMBDA(int m) {
          shift(m) = info(m) == 0 ? 0 : jitter;
          if (info(m) != 0) jitters(m) = jitter;
        });
    kiln::cholesky(exec, k, l, info, kiln::Shift{shift, kiln::Unshifted::skip});
  }

  const Kokkos::View<double*> misfit("misfit", models);
  kiln::cholesky_logdet(exec, l, misfit);
  kiln::cholesky_solve(exec, l, alpha);
  Kokkos::parallel_for(
      "misfit", each_model, KOKKOS_LAMBDA(int m) {
        for (int i = 0; i < n; ++i) misfit(m) += observed(i) * alpha(m, i);
      });

  const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, misfit);
  const auto added = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, jitters);
  const double constant = n * std::log(2 * std::acos(-1.0));
  bool right = true;
  for (int m = 0; m < models; ++m) {
    const double known = known_misfit(correlation(m), added(m));
    std::printf("rho %.3f, jitter %.0e: log-likelihood %.5f, expected %.5f\n", correlation(m),
                added(m), -(found(m) + constant) / 2, -(known + constant) / 2);
    right = right && std::abs(found(m) - known) < 1e-4 && (added(m) > 0) == (m == models - 1);
  }
  return right;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run(Kokkos::DefaultExecutionSpace{}) ? 0 : 1;
}
