#pragma once

// trsm, trmm, syrk and the inverse of one matrix where it lies, by one thread or by a team. Their
// bits do not depend on who shares them.

#include <climits>
#include <kiln/ops/syrk/problem.hpp>
#include <kiln/team/substitute.hpp>

namespace kiln::detail {

// Calls `body(i, j)` for every entry, along the lines of `like`.
template <class Sharers, class T, class Body>
KILN_FUNCTION void for_each_entry(const Sharers& sharers, const Strided<T, 2>& like,
                                  const Body& body) {
  const bool by_rows = lies_by_rows(like);
  const auto length = static_cast<int>(like.extent[by_rows ? 1 : 0]);
  const Index lines = length == 0 ? 0 : like.extent[by_rows ? 0 : 1];
  for (Index first = 0; first < lines; first += INT_MAX / length) {
    sharers.each(static_cast<int>(smaller(lines - first, INT_MAX / length)) * length, [&](int at) {
      const auto line = static_cast<int>(first) + at / length;
      body(by_rows ? line : at % length, by_rows ? at % length : line);
    });
  }
}

// b ← L·b, for the lower triangle L of `l`, in panels of eight rows from the last.
template <class Sharers, class Lower, class T>
KILN_FUNCTION void multiply_lower(const Sharers& sharers, const Lower& l, const Strided<T, 2>& b) {
  constexpr int panel = 8;
  const auto n = static_cast<int>(b.extent[0]);
  for (int first = (n - 1) / panel * panel; first >= 0 && n > 0; first -= panel) {
    const int end = n - first < panel ? n : first + panel;
    sharers.each(static_cast<int>(b.extent[1]), [&](int j) {
      for (int i = end - 1; i >= first; --i) {
        T dot = 0;
        for (int k = first; k <= i; ++k) dot += l(i, k) * b(k, j);
        b(i, j) = dot;
      }
    });
    if (first == 0) break;
    for_each_entry(sharers, segment(b, first, panel), [&](int row, int j) {
      const auto product = [&](int k) { return l(first + row, k) * b(k, j); };
      b(first + row, j) = ieee::add(b(first + row, j), blocked_sum<T>(first, product));
    });
  }
}

// b ← alpha·b, which does not read b if alpha is 0.
template <class Sharers, class T>
KILN_FUNCTION void scale_sides(const Sharers& sharers, T alpha, const Strided<T, 2>& b) {
  if (ieee::is_one(alpha)) return;
  for_each_entry(sharers, b, [&](int i, int j) {
    b(i, j) = ieee::is_zero(alpha) ? T{0} : ieee::multiply(alpha, b(i, j));
  });
}

// For some `columns` of one of the form's matrices.
template <TriangularKind Kind, class Sharers, class T>
KILN_FUNCTION void apply_triangle(const Sharers& sharers, const LeftForm<T>& p, Index matrix,
                                  Index first_column, Index columns) {
  const Strided<const T, 2> l = p.lower(matrix);
  const Strided<T, 2> b = block(p.lower_sides(matrix), 0, first_column, l.extent[0], columns);
  scale_sides(sharers, p.alpha, b);
  if (ieee::is_zero(p.alpha)) return;
  const auto entry = [&](int i, int j) {
    return i == j && p.unit ? T{1} : conjugate(l(i, j), p.conjugated);
  };
  if constexpr (Kind == TriangularKind::solve) {
    substitute(sharers, entry, b);
  } else {
    multiply_lower(sharers, entry, b);
  }
}

template <class T>
KILN_FUNCTION void rank_k_entry(const RankKForm<T>& p, const Strided<const T, 2>& a,
                                const Strided<T, 2>& c, int i, int j) {
  if (j > i) return;
  const T sum = blocked_sum<T>(static_cast<int>(a.extent[1]), [&](int k) {
    return conjugate(a(i, k), p.conjugated.a) * conjugate(a(j, k), p.conjugated.b);
  });
  store_scaled(c(i, j), sum, p.alpha, p.beta);
  if (is_complex<T> && p.is_hermitian() && i == j) c(i, j) = real_part(c(i, j));
}

// In the steps of ops/inverse/problem.hpp. V takes the place above x's diagonal, so x may be l. Its
// diagonal is the reciprocal of L's.
template <class Sharers, class T>
KILN_FUNCTION void invert_factor(const Sharers& sharers, const Strided<const T, 2>& l,
                                 const Strided<T, 2>& x) {
  const auto n = static_cast<int>(l.extent[0]);
  const auto pivot = [&](int i) { return real_part(l(i, i)); };
  const auto reciprocal = [&](int i) { return T{ieee::divide(Real<T>{1}, pivot(i))}; };
  sharers.each(n, [&](int j) {
    const T last = reciprocal(j);
    for (int i = j - 1; i >= 0; --i) {
      const auto product = [&](int k) {
        return conjugate(l(j - k, i)) * (k == 0 ? last : x(j - k, j));
      };
      x(i, j) = ieee::divide(-blocked_sum<T>(j - i, product), pivot(i));
    }
  });
  // V(i, i)·`beside` + Σₖ V(i, k)·conj(V(j, k)) over k > i.
  const auto entry = [&](int i, int j, T beside) {
    const auto product = [&](int k) { return x(i, i + 1 + k) * conjugate(x(j, i + 1 + k)); };
    return ieee::add(ieee::multiply(reciprocal(i), beside), blocked_sum<T>(n - 1 - i, product));
  };
  for_each_entry(sharers, x, [&](int i, int j) {
    if (j < i) x(i, j) = entry(i, j, conjugate(x(j, i)));
  });
  sharers.each(n, [&](int i) { x(i, i) = real_part(entry(i, i, reciprocal(i))); });
  for_each_entry(sharers, x, [&](int i, int j) {
    if (j > i) x(i, j) = conjugate(x(j, i));
  });
}

}  // namespace kiln::detail
