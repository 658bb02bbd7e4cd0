#pragma once

#include "support/lapack.hpp"
#include "support/reference.hpp"

namespace kiln::support {

// ‖L·Lᴴ − A‖₁ / ‖A‖₁ for row-major l(rows, columns), zero above its diagonal, and a(rows, rows).
// Accurate well below fp64's roundoff. NaN if l is not finite.
double residual(const std::vector<double>& a, std::vector<double> l, Index rows, Index columns);
template <class Part>
double residual(const std::vector<std::complex<Part>>& a, std::vector<std::complex<Part>> l,
                Index rows, Index columns);

template <class T>
double allowed_residual(double peer_residual) {
  return std::max(4 * peer_residual, 16 * roundoff<T>);
}

// What the accuracy rule allows for a row-major Hermitian matrix, given LAPACK's factor of it in T.
template <class T>
double allowed_residual(const std::vector<T>& a, Index n) {
  std::vector<T> by_column = a;
  if (lapack_cholesky(by_column.data(), n) != 0) return allowed_residual<T>(0.0);
  std::vector<Wide<T>> l(a.size());  // By columns, `a` is its own conjugate.
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) l[i * n + j] = conj_of(value_of(by_column[j * n + i]));
  }
  return allowed_residual<T>(residual(doubles(a), std::move(l), n, n));
}

// The largest ‖b − A·x‖ / (‖A‖·‖x‖ + ‖b‖) of any column, in the maximum norm. A is n by n, or has
// only so many `rows`. The columns of x and b follow each other. NaN if x is not finite.
template <class T>
double backward_error(const T* a, Index n, const T* x, const T* b, Index columns, Index rows = -1) {
  using Long = long double;
  const auto wide = [](T value) { return Wide<T, Long>(value_of(value)); };
  if (rows < 0) rows = n;
  Long worst = 0;
  for (Index j = 0; j < columns; ++j, x += n, b += rows) {
    Long residual = 0;
    Long norms[3] = {};
    for (Index i = 0; i < n; ++i) {
      if (!std::isfinite(modulus(x[i]))) return std::numeric_limits<double>::quiet_NaN();
      norms[1] = std::max(norms[1], modulus(x[i]));
    }
    for (Index i = 0; i < rows; ++i) {
      auto rest = wide(b[i]);
      Long row = 0;
      for (Index k = 0; k < n; ++k) {
        rest -= wide(a[i * n + k]) * wide(x[k]);
        row += modulus(a[i * n + k]);
      }
      residual = std::max(residual, modulus(rest));
      norms[0] = std::max(norms[0], row);
      norms[2] = std::max(norms[2], modulus(b[i]));
    }
    if (residual > 0) worst = std::max(worst, residual / (norms[0] * norms[1] + norms[2]));
  }
  return static_cast<double>(worst);
}

template <class W>
double log_determinant(const std::vector<W>& l, Index n) {
  double sum = 0;
  for (Index i = 0; i < n; ++i) sum += 2 * std::log(std::real(l[i * n + i]));
  return sum;
}

}  // namespace kiln::support
