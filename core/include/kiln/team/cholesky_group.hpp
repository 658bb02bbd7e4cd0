#pragma once

// Small matrices side by side in team scratch, a thread to a row. They are factored left-looking,
// four columns between barriers: every thread factors the four by four corner for itself.

#include <kiln/base/pack.hpp>
#include <kiln/base/root.hpp>
#include <kiln/base/scalar.hpp>
#include <kiln/team/for_each.hpp>

namespace kiln::detail {

template <class T>
KOKKOS_INLINE_FUNCTION Root<T> pivot_root(T pivot) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  if constexpr (sizeof(T) == 4) {
    return refined_root(pivot, ::rsqrtf(pivot));
  } else {
    return refined_root(pivot, ::rsqrt(pivot));
  }
#else
  const T root = ieee::square_root(pivot);
  return {root, ieee::divide(T{1}, root)};
#endif
}

}  // namespace kiln::detail

namespace kiln::team {

/// Holds `rows >> shift` matrices of up to 2^shift rows and 32 columns.
template <class T>
struct GroupScratch {
  static constexpr int rows = 512 / sizeof(T);
  static constexpr int largest = 32;
  static constexpr int pitch = largest + 16 / sizeof(T);  // Neighbours fall in different banks.

  T memory[rows * pitch + 16 / sizeof(T)];

  KOKKOS_INLINE_FUNCTION T* row(int index) { return detail::pack_aligned(memory) + index * pitch; }
  KOKKOS_INLINE_FUNCTION Strided<T, 2> matrix(int index, int shift, int n) {
    return {row(index << shift), {n, n}, {pitch, 1}};
  }
};

/// Factors the lower triangles of the first `count` matrices, of order n, and spoils the rest. The
/// first entry on a diagonal that is not positive marks the pivot that failed. If n is 32, each may
/// have rows `below` it, which are solved for as a panel's are.
template <class Member, class T>
KOKKOS_INLINE_FUNCTION void cholesky_group(const Member& member, GroupScratch<T>& scratch,
                                           int count, int shift, int n, int below = 0) {
  using Four = detail::Pack<T, 4>;
  constexpr int pitch = GroupScratch<T>::pitch;
  for (int first = 0; first < n; first += 4) {
    // Calls `body(i, the matrix)`.
    const auto for_each_row = [&](const auto& body) {
      for_each(member, count << shift, [&](int at) {
        const int i = at & ((1 << shift) - 1);
        if (i >= first && i < n + below) body(i, scratch.row(at - i));
      });
    };
    // Where a row's four columns wait between the two steps. Every thread reads the corner's, so
    // those are kept in the other triangle, in the second half of the first row.
    constexpr int corner = GroupScratch<T>::largest / 2;
    const auto in_hand = [&](int i) {
      return i < first + 4 ? corner + 4 * (i - first) : i * pitch + first;
    };
    for_each_row([&](int i, T* matrix) {
      const T* const row = matrix + i * pitch;
      T dot[4] = {};
      for (int k = first - 4; k >= 0; k -= 4) {
        const Four own = Four::load(row + k);
        KILN_UNROLL
        for (int c = 0; c < 4; ++c) {
          const Four other = Four::load(matrix + (first + c) * pitch + k);
          const auto term = [&](int e) { return own[e] * detail::conjugate(other[e]); };
          dot[c] += term(3) + term(2) + term(1) + term(0);
        }
      }
      const Four entries = Four::load(row + first);
      Four::of([&](int c) {
        return first + c <= i ? detail::ieee::subtract(entries[c], dot[c]) : T{0};
      }).store(matrix + in_hand(i));
    });
    for_each_row([&](int i, T* matrix) {
      // The corner's rows, and then its own. What lies past the end does not reach them.
      Four l[5];
      KILN_UNROLL
      for (int c = 0; c < 5; ++c) l[c] = Four::load(matrix + (c < 4 ? corner + 4 * c : in_hand(i)));
      KILN_UNROLL
      for (int c = 0; c < 4; ++c) {
        const auto root = detail::pivot_root(detail::real_part(l[c][c]));
        KILN_UNROLL
        for (int lower = c + 1; lower < 5; ++lower) {
          l[lower].word[c] *= root.inverse;
          KILN_UNROLL
          for (int later = c + 1; later <= lower && later < 4; ++later)
            l[lower].word[later] -= l[lower][c] * detail::conjugate(l[later][c]);
        }
        if (first + c == i) l[4].word[c] = root.value;
      }
      Four::of([&](int c) {
        return first + c <= i ? l[4][c] : T{0};
      }).store(matrix + i * pitch + first);
    });
  }
}

}  // namespace kiln::team
