#include "support/families.hpp"

#include <limits>

#include "support/lapack.hpp"
#include "support/random.hpp"

namespace kiln::support {
namespace {

using Matrix = std::vector<double>;

Matrix normal(Index count, std::uint64_t seed) {
  Matrix values(count);
  for (Index i = 0; i < count; ++i) values[i] = random_normal(seed, i);
  return values;
}

Matrix gram(const Matrix& g, Index n, Index k, double scale, double shift) {
  Matrix a(n * n);
  blas_product(n, n, k, g.data(), g.data(), a.data());
  for (double& value : a) value *= scale;
  for (Index i = 0; i < n; ++i) a[i * n + i] += shift;
  return a;
}

Matrix planted_spectrum(Index n, std::uint64_t seed) {
  Matrix q = normal(n * n, seed);
  const auto order = static_cast<int>(n);
  const int work_size = 64 * order;
  Matrix tau(n);
  Matrix work(work_size);
  int info = 0;
  dgeqrf_(&order, &order, q.data(), &order, tau.data(), work.data(), &work_size, &info);
  dorgqr_(&order, &order, &order, q.data(), &order, tau.data(), work.data(), &work_size, &info);
  for (Index j = 0; j < n; ++j) {
    const double root = std::pow(1e-5, 0.5 * static_cast<double>(j) / std::max(1, order - 1));
    for (Index i = 0; i < n; ++i) q[i * n + j] *= root;
  }
  return gram(q, n, n, 1, 0);
}

Matrix base_matrix(Family family, Index n, std::uint64_t seed) {
  switch (family) {
    case Family::spectrum:
      return planted_spectrum(n, seed);
    case Family::low_rank:
      return gram(normal(n * 64, seed), n, 64, 1.0 / 64, 1e-4);
    case Family::gaussian:
    case Family::diagonal:
    case Family::tridiagonal:
      return Matrix(n * n);
    default:
      return gram(normal(n * n, seed), n, n, 1 / static_cast<double>(n), 0.01);
  }
}

template <class T>
double entry(Family family, double base, Index i, Index j, std::uint64_t seed) {
  const auto uniform = [&](Index position) { return random_uniform(seed + 1, position); };
  const double identity = i == j ? 1 : 0;
  switch (family) {
    case Family::gaussian: {
      const double dx = uniform(2 * i) - uniform(2 * j);
      const double dy = uniform(2 * i + 1) - uniform(2 * j + 1);
      return std::exp(-(dx * dx + dy * dy) / 0.1) + 1e-3 * identity;
    }
    case Family::graded:
      return base * std::pow(10.0, 12 * (uniform(i) + uniform(j) - 1));
    case Family::diagonal:
      return identity * (0.1 + 10 * uniform(i));
    case Family::tridiagonal:
      return i == j + 1 ? -1 : 2 * identity;
    case Family::near_underflow:
      return std::ldexp(base, std::numeric_limits<T>::min_exponent + 6);
    case Family::near_overflow:
      return std::ldexp(base, std::numeric_limits<T>::max_exponent - 5);
    default:
      return base;
  }
}

}  // namespace

template <class T>
std::vector<T> make_matrix(Family family, Index n, std::uint64_t seed) {
  const Matrix base = base_matrix(family, n, seed);
  std::vector<T> a(n * n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) {
      a[i * n + j] = a[j * n + i] = static_cast<T>(entry<T>(family, base[i * n + j], i, j, seed));
    }
  }
  return a;
}

template std::vector<float> make_matrix(Family, Index, std::uint64_t);
template std::vector<double> make_matrix(Family, Index, std::uint64_t);

}  // namespace kiln::support
