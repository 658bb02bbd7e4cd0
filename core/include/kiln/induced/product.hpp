#pragma once

// The complex product of gemm, syrk, herk and the update. Each row of an operand is split into two
// real rows, its real and its imaginary parts. Their real product then holds, for each entry of c,
//
//   ⎡ Σ re(a)·re(b)   Σ re(a)·im(b) ⎤
//   ⎣ Σ im(a)·re(b)   Σ im(a)·im(b) ⎦
//
// That is no more arithmetic than the complex product, and its error is bounded by moduli alike. An
// operand that lies by columns is split as it lies.

#include <kiln/induced/steps.hpp>

namespace kiln::induced {

// c = alpha·a·bᵀ + beta·c.
template <class T>
struct Product {
  Strided<const T, 3> a, b;  // (batch, m, k) and (batch, n, k)
  Strided<T, 3> c;
  T alpha, beta;
  Conjugated conjugated;
  // Then c is these rows and columns of a matrix, of which only the lower triangle is touched.
  bool is_lower = false;
  IndexSet rows{}, columns{};

  KILN_FUNCTION bool has(Index i, Index j) const {
    return !is_lower || columns.at(static_cast<int>(j)) <= rows.at(static_cast<int>(i));
  }

  bool is_lower_square() const {
    return is_lower && rows.period == 1 && columns.period == 1 && rows.begin == columns.begin &&
           rows.end == columns.end;
  }

  KILN_FUNCTION void finish(Index at, Index i, Index j, T sum) const {
    T value = ieee::is_zero(beta) ? T{0} : load(c(at, i, j));
    detail::store_scaled(value, sum, alpha, beta);
    const bool is_hermitian = is_lower && conjugated.a != conjugated.b;
    if (is_hermitian && columns.at(static_cast<int>(j)) == rows.at(static_cast<int>(i)))
      value.im = 0;
    store(c(at, i, j), value);
  }

  Product matrices(Index first, Index count) const {
    Product p = *this;
    p.a = segment(a, first, count);
    p.b = segment(b, first, count);
    p.c = segment(c, first, count);
    return p;
  }

  Product tile(Index row, Index column, Index m, Index n) const {
    const auto between = [&](const IndexSet& set, Index first, Index count) {
      return is_lower ? set.between(static_cast<int>(first), static_cast<int>(first + count)) : set;
    };
    const Index k = a.extent[2];
    return {block(a, row, 0, m, k),
            block(b, column, 0, n, k),
            block(c, row, column, m, n),
            alpha,
            beta,
            conjugated,
            is_lower,
            between(rows, row, m),
            between(columns, column, n)};
  }
};

// A small product, with a thread for each patch of c.
template <class T>
struct MultiplyPatch {
  static constexpr int rows = 4, columns = 2;
  static constexpr int terms = 8;  // Of a partial sum.

  Product<T> p;

  KILN_FUNCTION void operator()(Index at, Index down, Index across) const {
    const Index m = p.c.extent[1];
    const Index n = p.c.extent[2];
    const Index row = down * rows;
    const Index column = across * columns;
    if (!p.has(detail::smaller(row + rows, m) - 1, column)) return;
    T total[rows * columns] = {};
    for (Index first = 0; first < p.a.extent[2]; first += terms) {
      T sum[rows * columns] = {};
      for (Index k = first; k < detail::smaller(first + terms, p.a.extent[2]); ++k) {
        T a[rows], b[columns];
        KILN_UNROLL
        for (int i = 0; i < rows; ++i) a[i] = load(p.a(at, detail::smaller(row + i, m - 1), k));
        KILN_UNROLL
        for (int j = 0; j < columns; ++j)
          b[j] = conjugate(load(p.b(at, detail::smaller(column + j, n - 1), k)),
                           p.conjugated.a != p.conjugated.b);
        KILN_UNROLL
        for (int e = 0; e < rows * columns; ++e)
          sum[e] = detail::plus_product(sum[e], a[e / columns], b[e % columns]);
      }
      KILN_UNROLL
      for (int e = 0; e < rows * columns; ++e) total[e] = ieee::add(total[e], sum[e]);
    }
    KILN_UNROLL
    for (int e = 0; e < rows * columns; ++e) {
      const Index i = row + e / columns;
      const Index j = column + e % columns;
      if (i < m && j < n && p.has(i, j)) p.finish(at, i, j, conjugate(total[e], p.conjugated.a));
    }
  }
};

template <class T>
struct SplitRows {
  Strided<const T, 3> from;
  Strided<Real<T>, 3> to;

  KILN_FUNCTION void operator()(Index at, Index i, Index j) const {
    const T value = load(from(at, i, j));
    to(at, 2 * i, j) = value.re;
    to(at, 2 * i + 1, j) = value.im;
  }
};

template <class T>
struct Fold {
  Product<T> p;
  Strided<const Real<T>, 3> sums;
  bool is_symmetric;  // Then only the lower triangle of `sums` is there.

  KILN_FUNCTION void operator()(Index at, Index i, Index j) const {
    if (!p.has(i, j)) return;
    const Real<T> im_re = sums(at, 2 * i + 1, 2 * j);
    const Real<T> re_im = is_symmetric && i == j ? im_re : sums(at, 2 * i, 2 * j + 1);
    const T of_im_b = {-sums(at, 2 * i + 1, 2 * j + 1), re_im};
    const T of_re_b = {sums(at, 2 * i, 2 * j), im_re};
    const T sum = p.conjugated.a == p.conjugated.b ? of_re_b + of_im_b : of_re_b - of_im_b;
    p.finish(at, i, j, conjugate(sum, p.conjugated.a));
  }
};

template <class T>
bool lies_split(const Strided<T, 3>& x) {
  return x.stride[1] == 1 || x.extent[1] == 1;
}

// For an x that does.
template <class T>
Strided<Real<T>, 3> as_split(const Strided<T, 3>& x) {
  Strided<Real<T>, 3> split = parts_of(x);
  split.extent[1] *= 2;
  split.stride[1] = 1;
  return split;
}

template <class Machine, class T>
Strided<const Real<T>, 3> split_rows(Steps<Machine>& steps, const Strided<const T, 3>& x) {
  if (lies_split(x)) return as_split(x);
  const bool is_shared = x.stride[0] == 0;
  const Entries entries = Entries::of(is_shared ? segment(x, 0, 1) : x);
  const auto copy = steps.template take<Real<T>>(
      {entries.batch, 2 * entries.rows, entries.columns, entries.order});
  steps.for_each("kiln::complex::split", entries, SplitRows<T>{x, copy});
  return {copy.data,
          {x.extent[0], copy.extent[1], copy.extent[2]},
          {is_shared ? 0 : copy.stride[0], copy.stride[1], copy.stride[2]}};
}

// The columns of the operands that are split at a time.
template <class T>
Index depth_for(const Limits& limits, const Product<T>& p) {
  const Index k = p.a.extent[2];
  if (lies_split(p.a) && lies_split(p.b)) return k;
  return std::min(k, limits.side * limits.side / std::max(p.c.extent[1], p.c.extent[2]));
}

template <class Machine, class T>
void multiply_tile(Steps<Machine> steps, const Product<T>& p) {
  using R = Real<T>;
  const Entries c = Entries::of(p.c);
  const bool is_symmetric = p.is_lower_square() && detail::coincide(p.a, p.b);
  const auto sums = steps.template take<R>({c.batch, 2 * c.rows, 2 * c.columns, c.order});
  for_each_block(p.a.extent[2], depth_for(steps.limits(), p), 1, [&](Index first, Index k) {
    Steps<Machine> inner = steps;
    const R kept = first == 0 ? 0 : 1;
    const auto a = split_rows(inner, block(p.a, 0, first, c.rows, k));
    if (is_symmetric) return inner.call(SyrkProblem<R>{a, sums, Triangle::lower, 1, kept});
    const auto b = split_rows(inner, block(p.b, 0, first, c.columns, k));
    const BatchedGemmProblem<R, R> all{a, transposed(b), sums, 1, kept};
    c.batch == 1 ? inner.call(all.matrix(0)) : inner.call(all);
  });
  steps.for_each("kiln::complex::fold", is_symmetric ? c.only(Triangle::lower) : c,
                 Fold<T>{p, sums, is_symmetric});
}

template <class Machine, class T>
void multiply(const Steps<Machine>& steps, Product<T> p) {
  const Entries c = Entries::of(p.c);
  const Limits& limits = steps.limits();
  // As in the BLAS, a and b are then not read, and even an infinite alpha changes nothing.
  if (p.a.extent[2] == 0 || ieee::is_zero(p.alpha)) {
    if (ieee::is_one(p.beta)) return;
    p.a.extent[2] = 0;
    p.alpha = 0;
  }
  if (steps.offer(p)) return;
  const Index k = p.a.extent[2];
  if (k == 0 || (std::max(c.rows, c.columns) <= limits.direct_product && k <= 256)) {
    using Patch = MultiplyPatch<T>;
    return steps.for_each(
        "kiln::complex::patches",
        {c.batch, ceil_div(c.rows, Patch::rows), ceil_div(c.columns, Patch::columns), c.order},
        Patch{p});
  }
  // A thin c may have longer blocks.
  const auto longest = [&](Index other) {
    return p.is_lower ? limits.side : limits.side * std::max<Index>(1, limits.side / 4 / other);
  };
  if (c.size() == 0) return;
  for_each_block(c.rows, longest(c.columns), block_step, [&](Index row, Index m) {
    for_each_block(c.columns, longest(c.rows), block_step, [&](Index column, Index n) {
      const Product<T> tile = p.tile(row, column, m, n);
      if (!tile.has(m - 1, 0)) return;
      const Index entries = 2 * m * n + (m + n) * depth_for(limits, tile);
      steps.for_each_group(c.batch, entries * Index{sizeof(T)}, [&](Index first, Index count) {
        multiply_tile(steps, tile.matrices(first, count));
      });
    });
  });
}

// c = alpha·a·bᴴ + beta·c, or with other conjugates, in the lower triangle. c is the last rows of a
// square.
template <class T>
Product<T> lower_product(const Strided<const T, 3>& a, const Strided<const T, 3>& b,
                         const Strided<T, 3>& c, T alpha, T beta,
                         Conjugated conjugated = {false, true}) {
  const auto n = static_cast<int>(c.extent[2]);
  return {a, b, c, alpha, beta, conjugated, true, {n - static_cast<int>(c.extent[1]), n}, {0, n}};
}

}  // namespace kiln::induced
