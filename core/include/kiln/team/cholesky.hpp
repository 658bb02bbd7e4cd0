#pragma once

#include <kiln/base/strided.hpp>
#include <kiln/detail/kokkos_compat.hpp>
#include <kiln/team/for_each.hpp>

namespace kiln::detail {

// The products of the first j entries of row i of a and row j of l.
template <class T, class Lower>
KOKKOS_INLINE_FUNCTION T leading_dot(const Strided<T, 2>& a, int i, const Lower& l, int j) {
  T dot = 0;
  for (int k = 0; k < j; ++k) dot += a(i, k) * l(j, k);
  return dot;
}

}  // namespace kiln::detail

namespace kiln::team {

/// Factors the lower triangle of a small matrix in place, column by column. Returns LAPACK's `info`
/// to every thread: 0, or the number (from 1) of the first pivot that is not positive.
template <class Member, class T>
KOKKOS_INLINE_FUNCTION int cholesky(const Member& member, const Strided<T, 2>& a) {
  const auto n = static_cast<int>(a.extent[0]);
  for (int j = 0; j < n; ++j) {
    const T pivot = a(j, j) - detail::leading_dot(a, j, a, j);
    member.team_barrier();  // Every thread has read a(j, j).
    if (!(pivot > 0)) return j + 1;
    const T root = detail::square_root(pivot);
    for_each(member, n - j, [&](int below) {
      const int i = j + below;
      a(i, j) = below == 0 ? root : (a(i, j) - detail::leading_dot(a, i, a, j)) / root;
    });
  }
  return 0;
}

/// Factors several small matrices a(count, n, n) side by side, with one barrier for each column.
/// L's diagonal goes to roots(count, n), and a's is left as it was. The first root of a matrix that
/// is not positive marks the pivot that failed.
template <class Member, class T>
KOKKOS_INLINE_FUNCTION void cholesky_each(const Member& member, const Strided<T, 3>& a,
                                          const Strided<T, 2>& roots) {
  const auto n = static_cast<int>(a.extent[1]);
  for (int j = 0; j < n; ++j) {
    for_each(member, static_cast<int>(a.extent[0]) * n, [&](int at) {
      const int i = at % n;
      if (i < j) return;
      const Strided<T, 2> l = slice(a, at / n);
      T dot = 0;
      T square = 0;
      for (int k = 0; k < j; ++k) {
        dot += l(i, k) * l(j, k);
        square += l(j, k) * l(j, k);
      }
      const T root = detail::square_root(l(j, j) - square);
      if (i == j) roots(at / n, j) = root;
      if (i > j) l(i, j) = (l(i, j) - dot) / root;
    });
  }
}

/// b ← b·L⁻ᵀ for the lower triangle L of `l`.
template <class Member, class Lower, class T>
KOKKOS_INLINE_FUNCTION void solve_rows(const Member& member, const Strided<Lower, 2>& l,
                                       const Strided<T, 2>& b) {
  for_each(member, static_cast<int>(b.extent[0]), [&](int i) {
    for (int j = 0; j < b.extent[1]; ++j) {
      b(i, j) = (b(i, j) - detail::leading_dot(b, i, l, j)) / l(j, j);
    }
  });
}

}  // namespace kiln::team
