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
std::vector<double> lower_factor(const std::vector<T>& factor, Index n, Triangle triangle) {
  std::vector<double> l(n * n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j)
      l[i * n + j] = factor[triangle == Triangle::lower ? i * n + j : j * n + i];
  }
  return l;
}

class CholeskyFixture : public OnTarget {
 protected:
  struct Factors {
    std::vector<std::vector<double>> l;  // Row-major lower factors, zero above the diagonal.
    std::vector<int> info;
  };

  // Factors symmetric matrices of which the call sees one triangle, with NaN throughout the other,
  // and checks what becomes of that other triangle and of the input.
  template <class T>
  Factors factor(const std::vector<std::vector<T>>& matrices, Index n,
                 const Form& form = {}) const {
    const auto batch = static_cast<Index>(matrices.size());
    std::vector<T> given(batch * n * n, std::numeric_limits<T>::quiet_NaN());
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
      if (j <= i) lower(b, i, j) = matrices[b][i * n + j];
    });

    const Array<T, 3> a(target(), {batch, n, n}, form.layout);
    const Array<T, 3> separate(target(), {form.in_place ? 0 : batch, n, n}, form.layout);
    const Array<T, 3>& l = form.in_place ? a : separate;
    const Array<int, 1> info(target(), {batch}, form.layout);
    run(CholeskyProblem<T>{*a.set(given), *l, *info.fill(-7), form.triangle,
                           form.in_place ? OtherTriangle::keep : OtherTriangle::zero,
                           form.accuracy});
    EXPECT_TRUE(form.in_place || same_bits(a.get(), given));

    Factors factors{{matrices.size(), std::vector<double>(n * n)}, info.get()};
    std::vector<T> written = l.get();
    Index strays = 0;
    for_each_entry([&, lower = as_lower(written)](Index b, Index i, Index j) {
      const T value = lower(b, i, j);
      if (j <= i) factors.l[b][i * n + j] = value;
      if (j > i && (form.in_place ? !std::isnan(value) : value != 0)) ++strays;
    });
    EXPECT_EQ(strays, 0) << "in the other triangle";
    return factors;
  }

  template <class T>
  static void expect_accurate(const std::vector<T>& a, Index n, const Factors& factors,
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
    const Factors factors = factor(matrices, n, form);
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
