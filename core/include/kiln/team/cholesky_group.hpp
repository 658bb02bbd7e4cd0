#pragma once

// Small matrices side by side in team scratch, a thread to a row. They are factored left-looking,
// four columns between barriers: every thread factors the four by four corner for itself.

#include <kiln/base/ieee.hpp>
#include <kiln/base/pack.hpp>
#include <kiln/base/strided.hpp>
#include <kiln/team/for_each.hpp>

namespace kiln::team {

/// Holds `rows >> shift` matrices of order up to 2^shift, for a shift of at most 5.
template <class T>
struct GroupScratch {
  static constexpr int rows = sizeof(T) == 4 ? 128 : 64;
  static constexpr int largest = 32;
  // A row is followed by its four columns in hand. Neighbours fall in different banks.
  static constexpr int pitch = largest + (sizeof(T) == 4 ? 4 : 6);

  T memory[rows * pitch + 16 / sizeof(T)];

  KOKKOS_INLINE_FUNCTION T* row(int index) { return detail::pack_aligned(memory) + index * pitch; }
  KOKKOS_INLINE_FUNCTION Strided<T, 2> matrix(int index, int shift, int n) {
    return {row(index << shift), {n, n}, {pitch, 1}};
  }
};

/// Factors the lower triangles of the first `count` matrices, of order n, and spoils the rest. The
/// first entry on a diagonal that is not positive marks the pivot that failed.
template <class Member, class T>
KOKKOS_INLINE_FUNCTION void cholesky_group(const Member& member, GroupScratch<T>& scratch,
                                           int count, int shift, int n) {
  using Four = detail::Pack<T, 4>;
  constexpr int in_hand = GroupScratch<T>::largest;
  for (int first = 0; first < n; first += 4) {
    // Calls `body(i, row i, the corner's rows)`. Rows past the end repeat the last.
    const auto for_each_row = [&](const auto& body) {
      for_each(member, count << shift, [&](int at) {
        const int i = at & ((1 << shift) - 1);
        if (i < first || i >= n) return;
        const T* corner[4];
        KILN_UNROLL
        for (int c = 0; c < 4; ++c)
          corner[c] = scratch.row(at - i + (first + c < n ? first + c : n - 1));
        body(i, scratch.row(at), corner);
      });
    };
    for_each_row([&](int i, T* row, const T* const* corner) {
      T dot[4] = {};
      for (int k = first - 4; k >= 0; k -= 4) {
        const Four own = Four::load(row + k);
        KILN_UNROLL
        for (int c = 0; c < 4; ++c) {
          const Four other = Four::load(corner[c] + k);
          dot[c] += own[3] * other[3] + own[2] * other[2] + own[1] * other[1] + own[0] * other[0];
        }
      }
      Four::of([&](int c) {
        return first + c <= i ? detail::ieee::subtract(row[first + c], dot[c]) : T{0};
      }).store(row + in_hand);
    });
    for_each_row([&](int i, T* row, const T* const* corner) {
      // The corner's rows, and then its own.
      Four l[] = {Four::load(corner[0] + in_hand), Four::load(corner[1] + in_hand),
                  Four::load(corner[2] + in_hand), Four::load(corner[3] + in_hand),
                  Four::load(row + in_hand)};
      KILN_UNROLL
      for (int c = 0; c < 4; ++c) {
        if (first + c > i) continue;
        const T root = detail::ieee::square_root(l[c][c]);
        const T inverse = detail::ieee::divide(T{1}, root);
        KILN_UNROLL
        for (int below = c + 1; below < 5; ++below) {
          l[below].word[c] *= inverse;
          KILN_UNROLL
          for (int later = c + 1; later <= below && later < 4; ++later)
            l[below].word[later] -= l[below][c] * l[later][c];
        }
        if (first + c == i) l[4].word[c] = root;
      }
      Four::of([&](int c) { return first + c <= i ? l[4][c] : T{0}; }).store(row + first);
    });
  }
}

}  // namespace kiln::team
