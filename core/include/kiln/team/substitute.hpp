#pragma once

// Substitution, eight unknowns between waits. Its bits do not depend on who shares it.

#include <kiln/base/strided.hpp>
#include <kiln/team/sharing.hpp>

namespace kiln::detail {

// b ← L⁻¹·b, for the lower triangle L of `l`.
template <class Sharers, class Lower, class T>
KOKKOS_INLINE_FUNCTION void substitute(const Sharers& sharers, const Lower& l,
                                       const Strided<T, 2>& b) {
  constexpr int panel = 8;
  constexpr Index most_columns = 1024;
  const auto n = static_cast<int>(b.extent[0]);
  for (Index start = 0; start < b.extent[1]; start += most_columns) {
    const Strided<T, 2> x = block(b, 0, start, n, most_columns);
    const auto columns = static_cast<int>(x.extent[1]);
    for (int first = 0; first < n; first += panel) {
      sharers.each(columns, [&](int j) {
        T solved[panel] = {};
        KILN_UNROLL
        for (int i = 0; i < panel; ++i) {
          if (first + i >= n) continue;
          T dot = 0;
          KILN_UNROLL
          for (int k = 0; k < i; ++k) dot += l(first + i, first + k) * solved[k];
          solved[i] = (x(first + i, j) - dot) / l(first + i, first + i);
        }
        KILN_UNROLL
        for (int i = 0; i < panel; ++i) {
          if (first + i < n) x(first + i, j) = solved[i];
        }
      });
      if (first + panel >= n) break;
      sharers.each((n - first - panel) * columns, [&](int at) {
        const int i = first + panel + at / columns;
        const int j = at % columns;
        T dot = 0;
        KILN_UNROLL
        for (int k = 0; k < panel; ++k) dot += l(i, first + k) * x(first + k, j);
        x(i, j) -= dot;
      });
    }
  }
}

// b ← L⁻ᵀ·b.
template <class Sharers, class Lower, class T>
KOKKOS_INLINE_FUNCTION void substitute_back(const Sharers& sharers, const Lower& l,
                                            const Strided<T, 2>& b) {
  const auto last = static_cast<int>(b.extent[0]) - 1;
  substitute(
      sharers, [&](int i, int j) { return l(last - j, last - i); }, upside_down(b));
}

template <class Sharers, class Lower, class T>
KOKKOS_INLINE_FUNCTION void substitute_twice(const Sharers& sharers, const Lower& l,
                                             const Strided<T, 2>& b) {
  substitute(sharers, l, b);
  substitute_back(sharers, l, b);
}

}  // namespace kiln::detail
