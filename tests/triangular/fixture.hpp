#pragma once

#include "cases/matrices.hpp"
#include "support/cholesky_reference.hpp"

namespace kiln::support {

// How a test passes its lower triangles L and its columns b.
struct TriangularCall {
  Side side = Side::left;
  Triangle triangle = Triangle::lower;
  Transposition transposition = Transposition::none;
  Diagonal diagonal = Diagonal::stored;
  double alpha = 1;
  Layout of_a = Layout::right, of_b = Layout::right;
  bool mixed = false;

  // One of the 16 combinations.
  static TriangularCall numbered(std::uint64_t bits) {
    return {Side(bits & 1), Triangle(bits >> 1 & 1), Transposition(bits >> 2 & 1),
            Diagonal(bits >> 3 & 1)};
  }

  // The same with "C" for "T".
  TriangularCall conjugating() const {
    TriangularCall call = *this;
    if (transposition == Transposition::transposed) call.transposition = Transposition::conjugated;
    return call;
  }

  // Whether the columns meet Lᵀ.
  bool turns() const {
    return ((side == Side::right) != (triangle == Triangle::upper)) !=
           (transposition != Transposition::none);
  }
};

// The right-hand sides are L times modest unknowns, which is where explicit inverses fail.
template <class T>
Batch<T> times_modest(const Batch<T>& l, Index columns, bool turns) {
  return each_of(l, [&](const Matrix<T>& lower) {
    auto x = Matrix<T>::of(columns, lower.rows, [](Index j, Index i) {
      return j % 2 == 0 ? 0.37 : random_normal(j, i);
    });
    blas_triangular(false, "U", turns ? "N" : "T", lower.values.data(), lower.rows, x.values.data(),
                    columns);
    return x.turned();
  });
}

template <class T>
Batch<T> every_factor(Index n) {
  Batch<T> factors;
  for (const Family family : every_family())
    factors.push_back(lapack_factor(Matrix<T>{n, n, make_matrix<T>(family, n, n)}));
  return factors;
}

class TriangularFixture : public FamilyFixture {
 protected:
  // What is not to be read is NaN. The result is empty if the target has no kernel for the call.
  template <TriangularKind Kind, class T>
  Batch<T> apply(const Batch<T>& l, const Batch<T>& b, const TriangularCall& call = {},
                 Workspace* workspace = nullptr) const {
    const auto stored = [&](const Matrix<T>& lower) {
      return Matrix<T>::of(lower.rows, lower.rows,
                           [&](Index i, Index j) {
                             return j + (call.diagonal == Diagonal::unit ? 1 : 0) <= i
                                        ? lower(i, j)
                                        : quiet_nan<T>();
                           })
          .turned_if(call.triangle == Triangle::upper);
    };
    const Uploaded<T> a(target(), each_of(l, stored), call.of_a,
                        call.mixed ? Stacking::entries : Stacking::batch);
    const Uploaded<T> x(target(), b, call.of_b, call.mixed ? Stacking::rows : Stacking::batch);
    const TriangularProblem<Kind, T> problem{serving(*a, (*x).extent[0]),
                                             call.side == Side::left ? *x : transposed(*x),
                                             call.side,
                                             call.triangle,
                                             call.transposition,
                                             call.diagonal,
                                             from_double<T>(coefficient<T>(call.alpha)),
                                             mix_if(call.mixed, l)};
    EXPECT_LE(target().workspace_bytes(problem),
              ((*a).size() + (*x).size()) * sizeof(T) * copies_allowed<T> + (64 << 20));
    run(problem, workspace);
    a.expect_unchanged();
    return x.get();
  }

  template <TriangularKind Kind, class T>
  void expect_rule(const Batch<T>& l, const Batch<T>& b, const TriangularCall& call = {}) const {
    const Batch<T> x = apply<Kind>(l, b, call);
    for (std::size_t at = 0; at < x.size(); ++at) {
      SCOPED_TRACE(testing::Message()
                   << last_kernel().name << ", " << 8 * sizeof(T) << " bits, matrix " << at << ", "
                   << b[at].rows << " x " << b[at].columns);
      Matrix<T> m = l[at % l.size()]
                        .turned_if(call.turns())
                        .conjugated_if(call.transposition == Transposition::conjugated);
      for (Index i = 0; i < m.rows && call.diagonal == Diagonal::unit; ++i)
        m.values[i * (m.rows + 1)] = 1;
      (Kind == TriangularKind::solve ? expect_solution<T>
                                     : expect_product<T>)(m, b[at].turned(), x[at].turned(), call);
    }
  }

  // Both operations on random matrices.
  template <class T>
  void expect_both(const std::vector<int>& orders, Index columns,
                   const TriangularCall& call = {}) const {
    Batch<T> l, b;
    for (const int n : orders) {
      l.push_back(random_triangle<T>(n, l.size()));
      b.push_back(Matrix<T>::random(n, columns, 1000 + b.size()));
    }
    expect_rule<TriangularKind::solve>(l, b, call);
    expect_rule<TriangularKind::multiply>(l, b, call);
  }

 private:
  // The rows of `b` and `x` are the columns.
  template <class T>
  static void expect_solution(const Matrix<T>& m, const Matrix<T>& given, const Matrix<T>& x,
                              const TriangularCall& call) {
    const Index n = m.rows;
    Matrix<T> b = given;
    for (T& value : b.values)
      value = from_double<T>(Wide<T>(value_of(value)) * coefficient<T>(call.alpha));
    // Of very many columns, an odd step meets every place in a kernel's strips.
    for (Index j = 0; j < b.rows && n > 0; j += 1 + b.rows * n * n / 4000000 * 2) {
      const auto error_of = [&](const T* column) {
        return backward_error(m.values.data(), n, column, &b.values[j * n], 1);
      };
      const double error = error_of(&x.values[j * n]);
      if (error <= allowed_residual<T>(0.0)) continue;
      std::vector<T> peer(&b.values[j * n], &b.values[j * n] + n);
      blas_triangular(true, call.turns() ? "U" : "L", "N", m.turned().values.data(), n, peer.data(),
                      1);
      ASSERT_LE(error, allowed_residual<T>(error_of(peer.data()))) << "column " << j;
    }
  }

  template <class T>
  static void expect_product(const Matrix<T>& m, const Matrix<T>& b, const Matrix<T>& x,
                             const TriangularCall& call) {
    const auto rows = doubles(m.conjugated_if(true).values);
    ProductOf<Wide<T>> product(b.rows, m.rows, m.rows, doubles(b.values), rows);
    if (sizeof(Real<T>) == 8 && b.rows <= 8) product.sum_exactly(doubles(b.values), rows);
    product.scale(coefficient<T>(call.alpha), 0, {});
    Verdict verdict;
    product.judge(verdict, x.values.data());
    expect_right(verdict);
  }
};

}  // namespace kiln::support
