#include "support/cholesky_reference.hpp"

#include <numeric>

namespace kiln::support {
namespace {

double one_norm(const std::vector<double>& symmetric, Index n) {
  double norm = 0;
  for (Index i = 0; i < n; ++i) {
    double sum = 0;
    for (Index j = 0; j < n; ++j) sum += std::abs(symmetric[i * n + j]);
    if (std::isnan(sum)) return sum;
    norm = std::max(norm, sum);
  }
  return norm;
}

double largest_magnitude(const std::vector<double>& values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

}  // namespace

// L = H + R, where a row of H is made of multiples of 2⁻²⁵ times its length. Every partial sum of
// H·Hᵀ then fits in a double, so the BLAS forms it exactly, and the terms with R are 2⁻²⁵ times
// smaller.
double residual(const std::vector<double>& a, std::vector<double> l, Index rows, Index columns) {
  if (rows == 0) return 0;
  const double factor = std::ldexp(1.0, -std::ilogb(largest_magnitude(a)) / 2);
  std::vector<double> scaled = a;
  for (double& value : scaled) value = value * factor * factor;
  for (double& value : l) value *= factor;

  std::vector<double> high(l.size());
  std::vector<double> rest(l.size());
  for (Index i = 0; i < rows; ++i) {
    const double* row = &l[i * columns];
    const double length = std::sqrt(std::inner_product(row, row + columns, row, 0.0));
    if (!std::isfinite(length)) return std::numeric_limits<double>::quiet_NaN();
    const double unit = length == 0 ? 1 : std::ldexp(1.0, std::ilogb(length) - 24);
    for (Index at = i * columns; at < (i + 1) * columns; ++at) {
      high[at] = std::rint(l[at] / unit) * unit;
      rest[at] = l[at] - high[at];
    }
  }

  std::vector<double> difference(a.size());
  blas_product(rows, rows, columns, high.data(), high.data(), difference.data());
  for (std::size_t at = 0; at < a.size(); ++at) difference[at] -= scaled[at];
  blas_product(rows, rows, columns, high.data(), rest.data(), difference.data(), 1.0);
  blas_product(rows, rows, columns, rest.data(), l.data(), difference.data(), 1.0);
  return one_norm(difference, rows) / one_norm(scaled, rows);
}

double log_determinant(const std::vector<double>& l, Index n) {
  double sum = 0;
  for (Index i = 0; i < n; ++i) sum += 2 * std::log(l[i * n + i]);
  return sum;
}

}  // namespace kiln::support
