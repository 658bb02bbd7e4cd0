#pragma once

#include <kiln/base/strided.hpp>
#include <kiln/base/summation.hpp>
#include <kiln/team/sharing.hpp>

namespace kiln::detail {

// a(i, j), less the products of the entries before it with the conjugates in row j of l.
template <class Rows, class Lower>
KOKKOS_INLINE_FUNCTION auto reduced_entry(const Rows& a, int i, const Lower& l, int j) {
  using T = std::decay_t<decltype(a(0, 0))>;
  return ieee::subtract(a(i, j),
                        blocked_sum<T>(j, [&](int k) { return a(i, k) * conjugate(l(j, k)); }));
}

template <class Sharers, class Lower>
KOKKOS_INLINE_FUNCTION int factor_columns(const Sharers& sharers, const Lower& a, int n) {
  for (int j = 0; j < n; ++j) {
    const auto pivot = real_part(reduced_entry(a, j, a, j));
    sharers.wait();  // Every thread has read a(j, j).
    if (!ieee::is_positive(pivot)) return j + 1;
    const auto root = ieee::square_root(pivot);
    sharers.each(n - j, [&](int below) {
      const int i = j + below;
      a(i, j) = below == 0 ? root : ieee::divide(reduced_entry(a, i, a, j), root);
    });
  }
  return 0;
}

}  // namespace kiln::detail

namespace kiln::team {

/// Factors the lower triangle of a small matrix in place, column by column. Returns LAPACK's `info`
/// to every thread: 0, or the number (from 1) of the first pivot that is not positive.
template <class Member, class T>
KOKKOS_INLINE_FUNCTION int cholesky(const Member& member, const Strided<T, 2>& a) {
  return detail::factor_columns(detail::Teammates<Member, true>{member}, a,
                                static_cast<int>(a.extent[0]));
}

/// b ← b·L⁻ᴴ for the lower triangle L of `l`.
template <class Member, class Lower, class T>
KOKKOS_INLINE_FUNCTION void solve_rows(const Member& member, const Strided<Lower, 2>& l,
                                       const Strided<T, 2>& b) {
  for_each(member, static_cast<int>(b.extent[0]), [&](int i) {
    for (int j = 0; j < b.extent[1]; ++j) {
      b(i, j) =
          detail::ieee::divide(detail::reduced_entry(b, i, l, j), detail::conjugate<T>(l(j, j)));
    }
  });
}

/// The same for a real L of order `Order`, with each row's sums in registers. `inverse` holds the
/// reciprocals of L's diagonal.
template <int Order, class Member, class Lower, class T>
KOKKOS_INLINE_FUNCTION void solve_rows(const Member& member, const Strided<Lower, 2>& l,
                                       const T* inverse, const Strided<T, 2>& b) {
  for_each(member, static_cast<int>(b.extent[0]), [&](int i) {
    // The first column's products come last, as base/summation.hpp explains.
    T row[Order] = {};  // Solved up to j, and sums of products from there on.
    row[0] = b(i, 0) * inverse[0];
    KILN_UNROLL
    for (int j = 1; j < Order; ++j) {
      row[j] = detail::ieee::subtract(b(i, j), row[j] + row[0] * l(j, 0)) * inverse[j];
      KILN_UNROLL
      for (int later = j + 1; later < Order; ++later) row[later] += row[j] * l(later, j);
      KILN_AFRESH(row[Order - 1]);
    }
    KILN_UNROLL
    for (int j = 0; j < Order; ++j) b(i, j) = row[j];
  });
}

}  // namespace kiln::team
