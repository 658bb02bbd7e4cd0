#pragma once

// The order of the inner products in a factorisation and a solve.
//
// In a structured matrix the terms of a sum are much alike, so their rounding errors share a sign
// and grow as the number of terms, not as its square root. Three measures keep them small:
//
// - Blocked summation: short partial sums start from zero, and are then added up (N. J. Higham,
//   Accuracy and Stability of Numerical Algorithms, chapter 4).
// - The last columns are added first. The first column of a factor often holds nearly all of an
//   entry, and every small term that came after it would be rounded at that size.
// - An entry of the matrix takes part in as few additions as can be: the products are summed, and
//   then subtracted.
//
// Each kernel takes as many of these measures as it needs to meet the accuracy rule.

#include <kiln/base/scalar.hpp>

namespace kiln::detail {

// The sum of `term(k)` for k below `count`, in partial sums of 16 and of 256 terms.
template <class T, class Term>
KILN_FUNCTION T blocked_sum(int count, const Term& term) {
  T total = 0;
  for (int k = count; k > 0;) {
    T outer = 0;
    for (const int outer_first = (k - 1) & ~255; k > outer_first;) {
      T inner = 0;
      for (const int first = (k - 1) & ~15; k > first;) inner += term(--k);
      outer = ieee::add(outer, inner);
    }
    total = ieee::add(total, outer);
  }
  return total;
}

}  // namespace kiln::detail
