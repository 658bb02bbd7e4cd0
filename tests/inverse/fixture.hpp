#pragma once

#include "cases/matrices.hpp"
#include "cholesky/fixture.hpp"

namespace kiln::support {

// ‖I − A·X‖₁/(‖A‖₁·‖X‖₁) for symmetric matrices. Of a large one, the residual has some columns
// only.
template <class T>
double inverse_residual(const Matrix<T>& a, const Matrix<T>& x) {
  using Wide = long double;
  const Index n = a.rows;
  const auto norm = [n](const Matrix<T>& m) {
    Wide largest = 0;
    for (Index i = 0; i < n; ++i) {
      Wide sum = 0;
      for (Index j = 0; j < n; ++j) sum += std::abs(m(i, j));
      largest = std::isnan(largest) || sum <= largest ? largest : sum;
    }
    return largest;
  };
  Wide worst = 0;
  for (Index j = 0; j < n; j += 1 + n / 32 * 2) {
    Wide sum = 0;
    for (Index i = 0; i < n; ++i) {
      Wide rest = i == j ? 1 : 0;
      for (Index k = 0; k < n; ++k) rest -= Wide{a(i, k)} * x(j, k);
      sum += std::abs(rest);
    }
    worst = std::max(worst, sum);
  }
  const Wide scale = norm(a) * norm(x);
  return n == 0 ? 0 : std::isfinite(scale) ? static_cast<double>(worst / scale) : not_a_number;
}

class InverseFixture : public FamilyFixture {
 protected:
  template <class T>
  void expect_rule(const Batch<T>& a, const Form& form = {}, Layout of_inverse = Layout::right,
                   bool mixed = false) const {
    const Stacking stacking = mixed ? Stacking::entries : Stacking::batch;
    const Batch<T> factors = each_of(a, lapack_factor<T>);
    const Batch<T> stored = each_of(factors, [&](const Matrix<T>& l) {
      return l.lower(not_a_number).turned_if(form.triangle == Triangle::upper);
    });
    const Uploaded<T> l(target(), stored, form.layout, stacking);
    const Uploaded<T> apart(target(), stored, of_inverse, stacking);
    const Uploaded<T>& inverse = form.in_place ? l : apart;
    const CholeskyInverseProblem<T> problem{*l, *inverse, form.triangle, mix_if(mixed, a)};
    EXPECT_LE(target().workspace_bytes(problem),
              (form.in_place ? 1 : 2) * (*l).size() * sizeof(T) + (64 << 20));
    run(problem);
    if (!form.in_place) l.expect_unchanged();
    const Batch<T> x = inverse.get();
    for (std::size_t at = 0; at < a.size(); ++at) {
      SCOPED_TRACE(testing::Message() << last_kernel().name << ", " << 8 * sizeof(T)
                                      << " bits, matrix " << at << ", n = " << a[at].rows);
      EXPECT_TRUE(same_bits(x[at].values, x[at].turned().values));
      const double residual = inverse_residual(a[at], x[at]);
      if (residual <= allowed_residual<T>(0.0)) continue;
      Matrix<T> peer = factors[at].turned();
      lapack_inverse(peer.values.data(), peer.rows);
      const double of_peer = inverse_residual(
          a[at], peer.of(peer.rows, peer.rows,
                         [&](Index i, Index j) { return peer(std::min(i, j), std::max(i, j)); }));
      // An inverse may be beyond the type's range.
      if (!std::isnan(of_peer)) {
        EXPECT_LE(residual, allowed_residual<T>(of_peer));
      }
    }
  }

  template <class T>
  static Batch<T> dense(const std::vector<int>& orders) {
    Batch<T> a;
    for (const int n : orders) a.push_back({n, n, make_matrix<T>(Family::dense, n, a.size())});
    return a;
  }

  template <class T>
  void expect_families(Index n) const {
    Batch<T> a;
    for (const Family family : every_family()) a.push_back({n, n, make_matrix<T>(family, n, n)});
    expect_rule(a);
  }
};

}  // namespace kiln::support
