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

double log_determinant(const std::vector<double>& l, Index n);

}  // namespace kiln::support
