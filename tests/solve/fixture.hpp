#pragma once

#include <numeric>

#include "cholesky/fixture.hpp"

namespace kiln::support {

// A Hermitian matrix with LAPACK's factor of it, and right-hand sides that suit its scale.
template <class T>
struct System {
  Index n, columns;
  std::vector<T> a;
  // Row by row it is U, and so column by column the conjugate of L.
  std::vector<T> factor;
  std::vector<T> b;  // Column by column.

  System(std::vector<T> matrix, Index order, Index count, std::uint64_t seed)
      : n(order),
        columns(count),
        a(std::move(matrix)),
        factor(a),
        b(random_values<T>(n * columns, seed)) {
    EXPECT_EQ(lapack_cholesky(factor.data(), n), 0);
    for (Index at = 0; at < n * columns; ++at) b[at] *= detail::real_part(factor[at % n * (n + 1)]);
  }

  // Makes every unknown about 0.37, so that the terms of each sum are alike.
  void aim_at_a_constant() {
    for (Index at = 0; at < n * columns; ++at) {
      const T* const row = &a[at % n * n];
      const auto add = [](Wide<T> sum, T entry) { return sum + Wide<T>(value_of(entry)); };
      b[at] = from_double<T>(0.37 * std::accumulate(row, row + n, Wide<T>{}, add));
    }
  }

  // Row by row, with NaN in the other triangle.
  void append_factor(std::vector<T>& to, Triangle triangle) const {
    for (Index at = 0; at < n * n; ++at) {
      const Index i = triangle == Triangle::lower ? at / n : at % n;
      const Index j = triangle == Triangle::lower ? at % n : at / n;
      to.push_back(j <= i ? detail::conjugate(factor[j * n + i], triangle == Triangle::lower)
                          : quiet_nan<T>());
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
    const auto conjugate = [](T value) { return detail::conjugate(value); };
    std::transform(b.begin(), b.end(), x.begin(), conjugate);
    lapack_solve(factor.data(), n, x.data(), columns);
    std::transform(x.begin(), x.end(), x.begin(), conjugate);
    EXPECT_LE(error, allowed_residual<T>(backward_error(a.data(), n, x.data(), b.data(), columns)))
        << 8 * sizeof(T) << " bits, n = " << n << ", " << columns << " columns";
  }
};

class SolveFixture : public OnTarget {
 protected:
  template <class T>
  std::vector<T> solve(const std::vector<System<T>>& systems, const Form& form = {},
                       Layout of_b = Layout::right, Workspace* workspace = nullptr) const {
    std::vector<T> factors;
    std::vector<T> sides;
    for (const System<T>& system : systems) {
      system.append_factor(factors, form.triangle);
      system.append_right_sides(sides);
    }
    const auto batch = static_cast<Index>(systems.size());
    const Index n = systems[0].n;
    const Array<T, 3> l(target(), {batch, n, n}, form.layout);
    const Array<T, 3> b(target(), {batch, n, systems[0].columns}, of_b);
    run(CholeskySolveProblem<T>{*l.set(factors), *b.set(sides), form.triangle}, workspace);
    EXPECT_TRUE(same_bits(l.get(), factors));
    return b.get();
  }

  template <class T>
  void expect_solved(const std::vector<System<T>>& systems, const Form& form = {},
                     Layout of_b = Layout::right) const {
    const std::vector<T> x = solve(systems, form, of_b);
    for (std::size_t at = 0; at < systems.size(); ++at) {
      SCOPED_TRACE(testing::Message() << "matrix " << at << ", layout " << int(form.layout));
      systems[at].expect_solved_by(x.data() + at * systems[at].b.size());
    }
  }

  template <class T>
  static std::vector<System<T>> dense(Index batch, Index n, Index columns) {
    std::vector<System<T>> systems;
    systems.reserve(batch);
    for (Index at = 0; at < batch; ++at)
      systems.emplace_back(make_matrix<T>(Family::dense, n, at), n, columns, at);
    return systems;
  }

  template <class T>
  void expect_families_solved(Index n, Index columns) const {
    std::vector<System<T>> systems;
    for (const Family family : all_families)
      systems.emplace_back(make_matrix<T>(family, n, n), n, columns, n);
    for (const Family family : structured_families)
      systems.emplace_back(make_matrix<T>(family, n, n), n, columns, n).aim_at_a_constant();
    expect_solved(systems);
  }

  template <class T>
  std::vector<T> logdet(const std::vector<T>& factors, Index batch, Index n, Layout layout) const {
    const Array<T, 3> l(target(), {batch, n, n}, layout);
    const Array<T, 1> result(target(), {batch}, layout);
    run(CholeskyLogdetProblem<T>{*l.set(factors), *result});
    return result.get();
  }
};

}  // namespace kiln::support
