#pragma once

#include "support/lapack.hpp"
#include "support/reference.hpp"

namespace kiln::support {

// ‖L·Lᵀ − A‖₁ / ‖A‖₁ for row-major l(rows, columns), zero above its diagonal, and a(rows, rows).
// Accurate well below fp64's roundoff. NaN if l is not finite.
double residual(const std::vector<double>& a, std::vector<double> l, Index rows, Index columns);

template <class T>
double allowed_residual(double peer_residual) {
  return std::max(4 * peer_residual, 16 * roundoff<T>);
}

// What the accuracy rule allows for a symmetric matrix, given LAPACK's factor of it in T.
template <class T>
double allowed_residual(const std::vector<T>& a, Index n) {
  std::vector<T> by_column = a;
  if (lapack_cholesky(by_column.data(), n) != 0) return allowed_residual<T>(0.0);
  std::vector<double> l(a.size());
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) l[i * n + j] = by_column[j * n + i];
  }
  return allowed_residual<T>(residual(doubles(a), std::move(l), n, n));
}

// The largest ‖b − A·x‖ / (‖A‖·‖x‖ + ‖b‖) of any column, in the maximum norm. A is n by n, or has
// only so many `rows`. The columns of x and b follow each other. NaN if x is not finite.
template <class T>
double backward_error(const T* a, Index n, const T* x, const T* b, Index columns, Index rows = -1) {
  using Wide = long double;
  if (rows < 0) rows = n;
  Wide worst = 0;
  for (Index j = 0; j < columns; ++j, x += n, b += rows) {
    Wide residual = 0;
    Wide norms[3] = {};
    for (Index i = 0; i < n; ++i) {
      if (!std::isfinite(x[i])) return std::numeric_limits<double>::quiet_NaN();
      norms[1] = std::max<Wide>(norms[1], std::abs(x[i]));
    }
    for (Index i = 0; i < rows; ++i) {
      Wide rest = b[i];
      Wide row = 0;
      for (Index k = 0; k < n; ++k) {
        rest -= Wide{a[i * n + k]} * x[k];
        row += std::abs(a[i * n + k]);
      }
      residual = std::max(residual, std::abs(rest));
      norms[0] = std::max(norms[0], row);
      norms[2] = std::max<Wide>(norms[2], std::abs(b[i]));
    }
    if (residual > 0) worst = std::max(worst, residual / (norms[0] * norms[1] + norms[2]));
  }
  return static_cast<double>(worst);
}

double log_determinant(const std::vector<double>& l, Index n);

}  // namespace kiln::support
