#pragma once

#include "cases/fixture.hpp"
#include "support/cholesky_reference.hpp"
#include "support/families.hpp"

namespace kiln::support {

struct Form {
  Layout layout = Layout::right;
  Triangle triangle = Triangle::lower;
  bool in_place = false;
  Accuracy accuracy = Accuracy::full;
};

template <class T>
std::vector<std::vector<T>> dense_batch(int batch, Index n) {
  std::vector<std::vector<T>> matrices;
  matrices.reserve(batch);
  for (int seed = 0; seed < batch; ++seed)
    matrices.push_back(make_matrix<T>(Family::dense, n, seed));
  return matrices;
}

// A row-major triangle as a lower one, zero above its diagonal.
template <class T>
std::vector<Wide<T>> lower_factor(const std::vector<T>& factor, Index n, Triangle triangle) {
  std::vector<Wide<T>> l(n * n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j)
      l[i * n + j] = triangle == Triangle::lower ? Wide<T>(value_of(factor[i * n + j]))
                                                 : conj_of(value_of(factor[j * n + i]));
  }
  return l;
}

class CholeskyFixture : public OnTarget {
 protected:
  template <class W>
  struct FactorsOf {
    std::vector<std::vector<W>> l;  // Row-major lower factors, zero above the diagonal.
    std::vector<int> info;
  };
  using Factors = FactorsOf<double>;

  // Factors Hermitian matrices of which the call sees one triangle, with NaN throughout the other
  // and in the imaginary parts of the diagonal, and checks what becomes of that other triangle and
  // of the input.
  template <class T>
  FactorsOf<Wide<T>> factor(const std::vector<std::vector<T>>& matrices, Index n,
                            const Form& form = {}) const {
    const auto batch = static_cast<Index>(matrices.size());
    std::vector<T> given(batch * n * n, quiet_nan<T>());
    const auto as_lower = [&](std::vector<T>& values) {
      const auto all = row_major(values.data(), batch, n, n);
      return form.triangle == Triangle::lower ? all : transposed(all);
    };
    const auto for_each_entry = [&](const auto& visit) {
      for (Index b = 0; b < batch; ++b) {
        for (Index i = 0; i < n; ++i) {
          for (Index j = 0; j < n; ++j) visit(b, i, j);
        }
      }
    };
    for_each_entry([&, lower = as_lower(given)](Index b, Index i, Index j) {
      if (j <= i)
        lower(b, i, j) =
            matrices[b][form.triangle == Triangle::lower || !is_complex<T> ? i * n + j : j * n + i];
      if constexpr (is_complex<T>) {
        if (j == i) lower(b, i, j).im = NAN;
      }
    });

    const Array<T, 3> a(target(), {batch, n, n}, form.layout);
    const Array<T, 3> separate(target(), {form.in_place ? 0 : batch, n, n}, form.layout);
    const Array<T, 3>& l = form.in_place ? a : separate;
    const Array<int, 1> info(target(), {batch}, form.layout);
    run(CholeskyProblem<T>{*a.set(given), *l, *info.fill(-7), form.triangle,
                           form.in_place ? OtherTriangle::keep : OtherTriangle::zero,
                           form.accuracy});
    EXPECT_TRUE(form.in_place || same_bits(a.get(), given));

    FactorsOf<Wide<T>> factors{{matrices.size(), std::vector<Wide<T>>(n * n)}, info.get()};
    std::vector<T> written = l.get();
    Index strays = 0;
    for_each_entry([&, lower = as_lower(written)](Index b, Index i, Index j) {
      const Wide<T> value = value_of(lower(b, i, j));
      if (j <= i)
        factors.l[b][i * n + j] = form.triangle == Triangle::lower ? value : conj_of(value);
      if (j == i && factors.info[b] == 0 && std::imag(value) != 0) ++strays;
      if (j > i && (form.in_place ? !is_nan(value) : value != 0.0)) ++strays;
    });
    EXPECT_EQ(strays, 0) << "in the other triangle, or imaginary on the diagonal";
    return factors;
  }

  template <class T>
  static void expect_accurate(const std::vector<T>& a, Index n, const FactorsOf<Wide<T>>& factors,
                              std::size_t at) {
    EXPECT_EQ(factors.info[at], 0);
    EXPECT_LE(residual(doubles(a), factors.l[at], n, n), allowed_residual(a, n)) << "matrix " << at;
  }

  template <class T>
  void expect_accurate(const std::vector<std::vector<T>>& matrices, Index n,
                       const Form& form = {}) const {
    SCOPED_TRACE(testing::Message()
                 << 8 * sizeof(T) << " bits, n = " << n << ", layout " << int(form.layout)
                 << ", triangle " << int(form.triangle) << ", in place " << form.in_place);
    const auto factors = factor(matrices, n, form);
    for (std::size_t at = 0; at < matrices.size(); ++at)
      expect_accurate(matrices[at], n, factors, at);
  }

  template <class T>
  void expect_families_accurate(Index n) const {
    std::vector<std::vector<T>> matrices;
    for (const Family family : all_families) matrices.push_back(make_matrix<T>(family, n, n));
    expect_accurate(matrices, n);
  }

  template <class T>
  static std::vector<T> scaled_identity(Index n, T scale) {
    std::vector<T> a(n * n);
    for (Index i = 0; i < n; ++i) a[i * n + i] = scale;
    return a;
  }
};

using LargeFixture = WhenAsked<CholeskyFixture>;

}  // namespace kiln::support
