#pragma once

#include "cases/matrices.hpp"
#include "cholesky/fixture.hpp"

namespace kiln::support {

// ‖I − A·X‖₁/(‖A‖₁·‖X‖₁) for Hermitian matrices. Of a large one, the residual has some columns
// only.
template <class T>
double inverse_residual(const Matrix<T>& a, const Matrix<T>& x) {
  using Long = long double;
  using Number = Wide<T, Long>;
  const Index n = a.rows;
  const auto norm = [n](const Matrix<T>& m) {
    Long largest = 0;
    for (Index i = 0; i < n; ++i) {
      Long sum = 0;
      for (Index j = 0; j < n; ++j) sum += modulus(m(i, j));
      largest = std::isnan(largest) || sum <= largest ? largest : sum;
    }
    return largest;
  };
  Long worst = 0;
  for (Index j = 0; j < n; j += 1 + n / 32 * 2) {
    Long sum = 0;
    for (Index i = 0; i < n; ++i) {
      Number rest = i == j ? 1 : 0;
      for (Index k = 0; k < n; ++k)
        rest -= Number(value_of(a(i, k))) * Number(conj_of(value_of(x(j, k))));
      sum += modulus(rest);
    }
    worst = std::max(worst, sum);
  }
  const Long scale = norm(a) * norm(x);
  return n == 0 ? 0 : std::isfinite(scale) ? static_cast<double>(worst / scale) : not_a_number;
}

// Equal but for the signs of zeros, and the bits of NaNs.
template <class T>
bool is_like(const Matrix<T>& a, const Matrix<T>& b) {
  return std::equal(a.values.begin(), a.values.end(), b.values.begin(),
                    [](T x, T y) { return x == y || (is_nan(x) && is_nan(y)); });
}

class InverseFixture : public FamilyFixture {
 protected:
  template <class T>
  void expect_rule(const Batch<T>& a, const Form& form = {}, Layout of_inverse = Layout::right,
                   bool mixed = false) const {
    const Stacking stacking = mixed ? Stacking::entries : Stacking::batch;
    const Batch<T> factors = each_of(a, lapack_factor<T>);
    const Batch<T> stored = each_of(factors, [&](const Matrix<T>& l) {
      return l.lower(not_a_number).adjoint_if(form.triangle == Triangle::upper);
    });
    const Uploaded<T> l(target(), stored, form.layout, stacking);
    const Uploaded<T> apart(target(), stored, of_inverse, stacking);
    const Uploaded<T>& inverse = form.in_place ? l : apart;
    const CholeskyInverseProblem<T> problem{*l, *inverse, form.triangle, mix_if(mixed, a)};
    EXPECT_LE(target().workspace_bytes(problem),
              (form.in_place ? 1 : 2) * (*l).size() * sizeof(T) * copies_allowed<T> + (64 << 20));
    if (!run_with_products<T>(problem)) return;
    if (!form.in_place) l.expect_unchanged();
    const Batch<T> x = inverse.get();
    for (std::size_t at = 0; at < a.size(); ++at) {
      SCOPED_TRACE(testing::Message() << last_kernel().name << ", " << 8 * sizeof(T)
                                      << " bits, matrix " << at << ", n = " << a[at].rows);
      const Matrix<T> mirror = x[at].adjoint_if(true);
      EXPECT_TRUE(same_bits(x[at].values, mirror.values) ||
                  (is_complex<T> && is_like(x[at], mirror)));
      const double residual = inverse_residual(a[at], x[at]);
      if (residual <= allowed_residual<T>(0.0)) continue;
      Matrix<T> peer = factors[at].adjoint_if(true);
      lapack_inverse(peer.values.data(), peer.rows);
      const double of_peer =
          inverse_residual(a[at], peer.of(peer.rows, peer.rows, [&](Index i, Index j) {
            return i <= j ? peer(i, j) : detail::conjugate(peer(j, i));
          }));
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
