// Several Gaussian processes for one series, with covariance K(i, j) = ρ^|i − j|: their likelihoods
// and gradients, the variances of forecasts, more points without a new factorisation, and samples.
// Such a process is a Markov chain, so each answer is checked against a closed form.
//
// With ρ = 1 the covariance is singular, so that model is retried with a little jitter on its
// diagonal. Only its likelihood is checked.

#include <cmath>
#include <cstdio>
#include <kiln/kiln.hpp>

using Exec = Kokkos::DefaultExecutionSpace;
using Matrices = Kokkos::View<double***, Kokkos::LayoutRight>;
using Vectors = Kokkos::View<double**>;
using Numbers = Kokkos::View<double*>;
using Kokkos::ALL;

constexpr int models = 8;
constexpr int n = 60;    // Points that are observed,
constexpr int more = 5;  // and that come later.
constexpr int singular = models - 1;

KOKKOS_INLINE_FUNCTION double correlation(int model) { return (model + 1.0) / models; }
KOKKOS_INLINE_FUNCTION double observed(int i) { return 1 + 0.001 * (i % 7); }
// It stands in for standard normal numbers.
KOKKOS_INLINE_FUNCTION double noise(int i) { return i * 37 % 11 / 3.0 - 1.6; }

KOKKOS_INLINE_FUNCTION double power(double rho, int exponent) {
  double product = 1;
  for (int k = 0; k < exponent; ++k) product *= rho;
  return product;
}

template <class Body>
void for_each_model(const Exec& exec, const Body& body) {
  Kokkos::parallel_for("each model", Kokkos::RangePolicy<>(exec, 0, models), body);
}

template <class View>
auto on_host(const View& view) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view);
}

template <class Found, class Known>
bool check(const char* what, double tolerance, int count, const Found& found, const Known& known) {
  bool right = true;
  for (int m = 0; m < count; ++m) right = right && std::abs(found(m) - known(m)) < tolerance;
  std::printf("%-32s %12.6f, expected %12.6f%s\n", what, found(3), known(3),
              right ? "" : "; some are wrong");
  return right;
}

// yᵀ·K⁻¹·y + log det K over the first `points`: by Sherman–Morrison if ρ = 1.
double known_misfit(double rho, double jitter, int points) {
  double sum = observed(0);
  double squares = sum * sum;
  double steps = 0;
  for (int i = 1; i < points; ++i) {
    sum += observed(i);
    squares += observed(i) * observed(i);
    steps += std::pow(observed(i) - rho * observed(i - 1), 2);
  }
  if (rho == 1)
    return (squares - sum * sum / (points + jitter)) / jitter + (points - 1) * std::log(jitter) +
           std::log(points + jitter);
  return observed(0) * observed(0) + steps / (1 - rho * rho) +
         (points - 1) * std::log(1 - rho * rho);
}

// Each step keeps what the next needs. The factors grow within room for all the points.
struct Processes {
  Exec exec;
  Matrices k{"k", models, n + more, n + more}, l{"l", models, n + more, n + more};
  Numbers jitters{"jitters", models};
  Vectors alpha{"alpha", models, n + more};
};

using Range = std::pair<int, int>;
constexpr Range early{0, n}, late{n, n + more};

auto part(const Matrices& all, const Range& rows, const Range& columns) {
  return Kokkos::subview(all, ALL, rows, columns);
}

// Out of place, so that k is still there for a retry.
bool factor(const Processes& p) {
  for_each_model(
      p.exec, KOKKOS_LAMBDA(int m) {
        for (int i = 0; i < n + more; ++i) {
          for (int j = 0; j <= i; ++j) p.k(m, i, j) = power(correlation(m), i - j);
        }
      });
  const Kokkos::View<int*> info("info", models);
  const Numbers shift("shift", models);
  const auto k = part(p.k, early, early), l = part(p.l, early, early);
  kiln::cholesky(p.exec, k, l, info);
  for (int retry = 0; kiln::sum(p.exec, info) > 0; ++retry) {
    if (retry == 6) return false;
    const double jitter = std::pow(10.0, retry - 6);
    for_each_model(
        p.exec, KOKKOS_LAMBDA(int m) {
          shift(m) = info(m) == 0 ? 0 : jitter;
          if (info(m) != 0) p.jitters(m) = jitter;
        });
    kiln::cholesky(p.exec, k, l, info, kiln::Shift{shift, kiln::Unshifted::skip});
  }
  const auto jitters = on_host(p.jitters);
  return jitters(singular) > 0 && jitters(singular - 1) == 0;
}

// It leaves K⁻¹·y in alpha.
bool likelihood(const Processes& p, int points) {
  const Range all{0, points};
  const Numbers misfit("misfit", models);
  for_each_model(
      p.exec, KOKKOS_LAMBDA(int m) {
        for (int i = 0; i < points; ++i) p.alpha(m, i) = observed(i);
      });
  kiln::cholesky_logdet(p.exec, part(p.l, all, all), misfit);
  kiln::cholesky_solve(p.exec, part(p.l, all, all), Kokkos::subview(p.alpha, ALL, all));
  for_each_model(
      p.exec, KOKKOS_LAMBDA(int m) {
        for (int i = 0; i < points; ++i) misfit(m) += observed(i) * p.alpha(m, i);
      });
  const auto found = on_host(misfit);
  const auto jitters = on_host(p.jitters);
  const double constant = points * std::log(2 * std::acos(-1.0));
  return check(
      "log-likelihood", 1e-4, models, [&](int m) { return -(found(m) + constant) / 2; },
      [&](int m) { return -(known_misfit(correlation(m), jitters(m), points) + constant) / 2; });
}

// ½·trace((α·αᵀ − K⁻¹)·∂K/∂ρ).
bool gradient(const Processes& p) {
  const Matrices inverse("inverse", models, n, n);
  const Numbers slope("slope", models);
  kiln::cholesky_inverse(p.exec, part(p.l, early, early), inverse);
  for_each_model(
      p.exec, KOKKOS_LAMBDA(int m) {
        for (int i = 0; i < n; ++i) {
          for (int j = 0; j < i; ++j)
            slope(m) += (p.alpha(m, i) * p.alpha(m, j) - inverse(m, i, j)) * (i - j) *
                        power(correlation(m), i - j - 1);
        }
      });
  return check("its derivative by rho", 1e-5, singular, on_host(slope), [](int m) {
    constexpr double step = 1e-6;
    return (known_misfit(correlation(m) - step, 0, n) - known_misfit(correlation(m) + step, 0, n)) /
           (4 * step);
  });
}

// For the later points, L₂₁ = K₂₁·L₁₁⁻ᵀ, and K₂₂ − L₂₁·L₂₁ᵀ is the covariance of their forecasts.
bool forecast(const Processes& p) {
  for_each_model(
      p.exec, KOKKOS_LAMBDA(int m) {
        for (int i = n; i < n + more; ++i) {
          for (int j = 0; j <= i; ++j) p.l(m, i, j) = p.k(m, i, j) + (i == j ? p.jitters(m) : 0);
        }
      });
  kiln::trsm(p.exec, "R", "L", "T", "N", 1, part(p.l, early, early), part(p.l, late, early));
  kiln::syrk(p.exec, "L", "N", -1, part(p.l, late, early), 1, part(p.l, late, late));
  const auto l = on_host(p.l);
  return check(
      "variance of the last forecast", 1e-12, singular,
      [&](int m) { return l(m, n + more - 1, n + more - 1); },
      [](int m) { return 1 - power(correlation(m), 2 * more); });
}

// The factor of that covariance is L₂₂, which completes the factor for all the points.
bool append(const Processes& p) {
  const Kokkos::View<int*> info("info", models);
  kiln::cholesky(p.exec, part(p.l, late, late), info);
  return kiln::sum(p.exec, info) == 0 && likelihood(p, n + more);
}

// L·z has the covariance K.
bool sample(const Processes& p) {
  const Vectors z("z", models, n + more);
  for_each_model(
      p.exec, KOKKOS_LAMBDA(int m) {
        for (int i = 0; i < n + more; ++i) z(m, i) = noise(i);
      });
  kiln::trmm(p.exec, "L", "L", "N", "N", 1, p.l, z);
  const auto path = on_host(z);
  return check(
      "end of a sample", 1e-12, singular, [&](int m) { return path(m, n + more - 1); },
      [](int m) {
        const double rho = correlation(m);
        double value = noise(0);
        for (int i = 1; i < n + more; ++i)
          value = rho * value + std::sqrt(1 - rho * rho) * noise(i);
        return value;
      });
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Processes p;
  std::printf("For rho = %.1f, of %d models:\n", correlation(3), models);
  return factor(p) && likelihood(p, n) && gradient(p) && forecast(p) && append(p) && sample(p) ? 0
                                                                                               : 1;
}
