#include "support/cholesky_reference.hpp"

#include <numeric>

namespace kiln::support {
namespace {

template <class W>
double one_norm(const std::vector<W>& symmetric, Index n) {
  double norm = 0;
  for (Index i = 0; i < n; ++i) {
    double sum = 0;
    for (Index j = 0; j < n; ++j) sum += std::abs(symmetric[i * n + j]);
    if (std::isnan(sum)) return sum;
    norm = std::max(norm, sum);
  }
  return norm;
}

template <class W>
double largest_magnitude(const std::vector<W>& values) {
  double largest = 0;
  for (const W value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

double rounded(double x, double unit) { return std::rint(x / unit) * unit; }
std::complex<double> rounded(std::complex<double> x, double unit) {
  return {rounded(x.real(), unit), rounded(x.imag(), unit)};
}

// L = H + R, where a row of H is made of multiples of 2⁻²⁵ times its length. Every partial sum of
// H·Hᴴ then fits in a double, so the BLAS forms it exactly, and the terms with R are 2⁻²⁵ times
// smaller.
template <class W>
double residual_of(const std::vector<W>& a, std::vector<W> l, Index rows, Index columns) {
  if (rows == 0) return 0;
  const double factor = std::ldexp(1.0, -std::ilogb(largest_magnitude(a)) / 2);
  std::vector<W> scaled = a;
  for (W& value : scaled) value = value * factor * factor;
  for (W& value : l) value *= factor;

  std::vector<W> high(l.size());
  std::vector<W> rest(l.size());
  for (Index i = 0; i < rows; ++i) {
    const W* row = &l[i * columns];
    const double length = std::sqrt(std::accumulate(
        row, row + columns, 0.0, [](double sum, W x) { return sum + std::norm(x); }));
    if (!std::isfinite(length)) return std::numeric_limits<double>::quiet_NaN();
    const double unit = length == 0 ? 1 : std::ldexp(1.0, std::ilogb(length) - 24);
    for (Index at = i * columns; at < (i + 1) * columns; ++at) {
      high[at] = rounded(l[at], unit);
      rest[at] = l[at] - high[at];
    }
  }

  std::vector<W> difference(a.size());
  blas_product(rows, rows, columns, high.data(), high.data(), difference.data());
  for (std::size_t at = 0; at < a.size(); ++at) difference[at] -= scaled[at];
  blas_product(rows, rows, columns, high.data(), rest.data(), difference.data(), 1.0);
  blas_product(rows, rows, columns, rest.data(), l.data(), difference.data(), 1.0);
  return one_norm(difference, rows) / one_norm(scaled, rows);
}

}  // namespace

double residual(const std::vector<double>& a, std::vector<double> l, Index rows, Index columns) {
  return residual_of(a, std::move(l), rows, columns);
}

template <class Part>
double residual(const std::vector<std::complex<Part>>& a, std::vector<std::complex<Part>> l,
                Index rows, Index columns) {
  return residual_of(a, std::move(l), rows, columns);
}

template double residual(const std::vector<std::complex<double>>&,
                         std::vector<std::complex<double>>, Index, Index);

}  // namespace kiln::support
