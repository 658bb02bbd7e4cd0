#pragma once

#include <numeric>

#include "cholesky/fixture.hpp"

namespace kiln::support {

// A symmetric matrix with LAPACK's factor of it, and right-hand sides that suit its scale.
template <class T>
struct System {
  Index n, columns;
  std::vector<T> a, factor, b;  // Column by column.

  System(std::vector<T> matrix, Index order, Index count, std::uint64_t seed)
      : n(order),
        columns(count),
        a(std::move(matrix)),
        factor(a),
        b(random_values<T>(n * columns, seed)) {
    EXPECT_EQ(lapack_cholesky(factor.data(), n), 0);
    for (Index at = 0; at < n * columns; ++at) b[at] *= factor[at % n * (n + 1)];
  }

  // Makes every unknown about 0.37, so that the terms of each sum are alike.
  void aim_at_a_constant() {
    for (Index at = 0; at < n * columns; ++at) {
      const T* const row = &a[at % n * n];
      b[at] = static_cast<T>(0.37 * std::accumulate(row, row + n, 0.0));
    }
  }

  // Row by row, with NaN in the other triangle.
  void append_factor(std::vector<T>& to, Triangle triangle) const {
    for (Index at = 0; at < n * n; ++at) {
      const Index i = triangle == Triangle::lower ? at / n : at % n;
      const Index j = triangle == Triangle::lower ? at % n : at / n;
      to.push_back(j <= i ? factor[j * n + i] : std::numeric_limits<T>::quiet_NaN());
    }
  }

  void append_right_sides(std::vector<T>& to) const {
    for (Index at = 0; at < n * columns; ++at) to.push_back(b[at % columns * n + at / columns]);
  }

  void expect_solved_by(const T* by_rows) const {
    std::vector<T> x(b.size());
    for (Index at = 0; at < n * columns; ++at) x[at % columns * n + at / columns] = by_rows[at];
    const double error = backward_error(a.data(), n, x.data(), b.data(), columns);
    if (error <= allowed_residual<T>(0.0)) return;
    x = b;
    lapack_solve(factor.data(), n, x.data(), columns);
    EXPECT_LE(error, allowed_residual<T>(backward_error(a.data(), n, x.data(), b.data(), columns)))
        << 8 * sizeof(T) << " bits, n = " << n << ", " << columns << " columns";
  }
};

}  // namespace kiln::support
