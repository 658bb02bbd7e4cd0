#include "support/family_recipe.hpp"
#include "support/lapack.hpp"
#include "support/reference.hpp"

namespace kiln::support {
namespace {

using Matrix = std::vector<double>;

void plant_spectrum(Matrix& g, Index n) {
  const auto order = static_cast<int>(n);
  const int work_size = 64 * order;
  Matrix tau(n);
  Matrix work(work_size);
  int info = 0;
  dgeqrf_(&order, &order, g.data(), &order, tau.data(), work.data(), &work_size, &info);
  dorgqr_(&order, &order, &order, g.data(), &order, tau.data(), work.data(), &work_size, &info);
  for (Index j = 0; j < n; ++j) {
    const double root = spectrum_root(j, n);
    for (Index i = 0; i < n; ++i) g[i * n + j] *= root;
  }
}

Matrix gram_matrix(Family family, Index n, std::uint64_t seed) {
  const Index columns = gram_columns(family, n);
  Matrix g(n * columns);
  for (Index at = 0; at < n * columns; ++at) g[at] = random_normal(seed, at);
  if (family == Family::spectrum) plant_spectrum(g, n);
  Matrix gram(n * n);
  if (columns > 0) blas_product(n, n, columns, g.data(), g.data(), gram.data());
  return gram;
}

std::vector<std::complex<double>> complex_gram_matrix(Family family, Index n, std::uint64_t seed) {
  if (family != Family::dense) {
    const Matrix real = gram_matrix(family, n, seed);
    return {real.begin(), real.end()};
  }
  std::vector<std::complex<double>> g(n * n), gram(n * n);
  for (Index at = 0; at < n * n; ++at)
    g[at] = random_normal(seed, at) * random_phase<c128>(seed + 1, at);
  blas_product(n, n, n, g.data(), g.data(), gram.data());
  return gram;
}

template <class T>
std::vector<T> make_complex_matrix(Family family, Index n, std::uint64_t seed) {
  const auto gram = complex_gram_matrix(family, n, seed);
  std::vector<Wide<T>> phases(n);
  for (Index i = 0; i < n; ++i) phases[i] = random_phase<T>(seed, i);
  std::vector<T> a(n * n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const auto part = [&](double of_gram) {
        return family_entry<Real<T>>(family, n, of_gram, i, j, seed);
      };
      const Wide<T> of_gram = gram[i * n + j];
      Wide<T> entry = part(of_gram.real());
      if (j < i && family == Family::dense) entry.imag(part(of_gram.imag()));
      if (j < i) entry *= phases[i] * std::conj(phases[j]);
      a[j * n + i] = from_double<T>(std::conj(entry));
      a[i * n + j] = from_double<T>(entry);
    }
  }
  return a;
}

template <class T>
std::vector<T> make_real_matrix(Family family, Index n, std::uint64_t seed) {
  const Matrix gram = gram_matrix(family, n, seed);
  std::vector<T> a(n * n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) {
      a[i * n + j] = a[j * n + i] =
          static_cast<T>(family_entry<T>(family, n, gram[i * n + j], i, j, seed));
    }
  }
  return a;
}

}  // namespace

template <class T>
std::vector<T> make_matrix(Family family, Index n, std::uint64_t seed) {
  if constexpr (is_complex<T>) {
    return make_complex_matrix<T>(family, n, seed);
  } else {
    return make_real_matrix<T>(family, n, seed);
  }
}

template std::vector<c64> make_matrix(Family, Index, std::uint64_t);
template std::vector<c128> make_matrix(Family, Index, std::uint64_t);
template std::vector<float> make_matrix(Family, Index, std::uint64_t);
template std::vector<double> make_matrix(Family, Index, std::uint64_t);

}  // namespace kiln::support
