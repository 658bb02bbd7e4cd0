#pragma once

// Substitution, eight unknowns between waits. Its bits do not depend on who shares it.

#include <kiln/base/strided.hpp>
#include <kiln/base/summation.hpp>

namespace kiln::detail {

// The simplest of the `Sharers` in sharing.hpp. With it, these functions need no Kokkos.
struct OneThread {
  template <class Body>
  KILN_FUNCTION void each(int count, const Body& body) const {
    for (int i = 0; i < count; ++i) body(i);
  }
  KILN_FUNCTION void wait() const {}
};

// Solves for rows `start` to `end` of x, once the products of the rows before have been subtracted.
template <class Sharers, class Lower, class T>
KILN_FUNCTION void substitute_strip(const Sharers& sharers, const Lower& l, const Strided<T, 2>& x,
                                    int start, int end) {
  constexpr int panel = 8;
  const auto columns = static_cast<int>(x.extent[1]);
  for (int first = start; first < end; first += panel) {
    sharers.each(columns, [&](int j) {
      T solved[panel] = {};
      KILN_UNROLL
      for (int i = 0; i < panel; ++i) {
        if (first + i >= end) continue;
        T dot = 0;
        KILN_UNROLL
        for (int k = 0; k < i; ++k) dot += l(first + i, first + k) * solved[k];
        solved[i] = ieee::divide(ieee::subtract(x(first + i, j), dot), l(first + i, first + i));
      }
      KILN_UNROLL
      for (int i = 0; i < panel; ++i) {
        if (first + i < end) x(first + i, j) = solved[i];
      }
    });
    if (first + panel >= end) break;
    sharers.each((end - first - panel) * columns, [&](int at) {
      const int i = first + panel + at / columns;
      const int j = at % columns;
      T dot = 0;
      KILN_UNROLL
      for (int k = 0; k < panel; ++k) dot += l(i, first + k) * x(first + k, j);
      x(i, j) = ieee::subtract(x(i, j), dot);
    });
  }
}

// b ← L⁻¹·b, for the lower triangle L of `l`. An entry of b is rounded once for all the strips
// above its own, and then once for each panel of that.
template <class Sharers, class Lower, class T>
KILN_FUNCTION void substitute(const Sharers& sharers, const Lower& l, const Strided<T, 2>& b) {
  constexpr int strip = 128;
  constexpr Index most_columns = 1024;
  const auto n = static_cast<int>(b.extent[0]);
  for (Index column = 0; column < b.extent[1]; column += most_columns) {
    const Strided<T, 2> x = block(b, 0, column, n, most_columns);
    const auto columns = static_cast<int>(x.extent[1]);
    for (int start = 0; start < n; start += strip) {
      const int end = n - start < strip ? n : start + strip;
      if (start > 0) {
        sharers.each((end - start) * columns, [&](int at) {
          const int i = start + at / columns;
          const int j = at % columns;
          const auto product = [&](int k) { return l(i, k) * x(k, j); };
          x(i, j) = ieee::subtract(x(i, j), blocked_sum<T>(start, product));
        });
      }
      substitute_strip(sharers, l, x, start, end);
    }
  }
}

// b ← L⁻ᴴ·b.
template <class Sharers, class Lower, class T>
KILN_FUNCTION void substitute_back(const Sharers& sharers, const Lower& l, const Strided<T, 2>& b) {
  const auto last = static_cast<int>(b.extent[0]) - 1;
  substitute(
      sharers, [&](int i, int j) { return conjugate(l(last - j, last - i)); }, upside_down(b));
}

// b ← (L·Lᴴ)⁻¹·b.
template <class Sharers, class Lower, class T>
KILN_FUNCTION void substitute_twice(const Sharers& sharers, const Lower& l,
                                    const Strided<T, 2>& b) {
  substitute(sharers, l, b);
  substitute_back(sharers, l, b);
}

}  // namespace kiln::detail
