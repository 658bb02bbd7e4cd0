#pragma once

// The order of base/pairwise.hpp on vectors.

#include "blocks/prefetch.hpp"

namespace kiln::host {
namespace {

inline constexpr int read_ahead_bytes = 4096;

// The largest power of two below n.
KILN_INLINE Index left_subtree(Index n) { return Index{1} << (63 - __builtin_clzll(n - 1)); }

// Of `Count` vectors, `vector(first)` and those after it. Lane i has the sum of their i-th run of
// `Count` elements.
template <int Count, class Vector>
KILN_INLINE auto fold_vectors(const Vector& vector, int first = 0) {
  if constexpr (Count == 1) {
    return vector(first);
  } else {
    const auto front = fold_vectors<Count / 2>(vector, first);
    return add_pairs(front, fold_vectors<Count / 2>(vector, first + Count / 2));
  }
}

// The same with each lane on its own.
template <int Count, class Vector>
KILN_INLINE auto add_vectors(const Vector& vector, int first = 0) {
  if constexpr (Count == 1) {
    return vector(first);
  } else {
    const auto front = add_vectors<Count / 2>(vector, first);
    return front + add_vectors<Count / 2>(vector, first + Count / 2);
  }
}

}  // namespace
}  // namespace kiln::host
