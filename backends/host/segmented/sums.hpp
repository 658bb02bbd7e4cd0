#pragma once

// Sums and dot products of rows of any length. A row is folded into one vector, whose lanes are
// subtrees of its sum. A vector's worth of rows then finish together.

#include "blocks/pairwise.hpp"

namespace kiln::host {
namespace {

template <class T, bool Paired>
struct TermVectors {
  const T* x;
  const T* y;

  KILN_INLINE TermVectors from(Index x_offset, Index y_offset) const {
    return {x + x_offset, Paired ? y + y_offset : y};
  }

  KILN_INLINE Vec<T> whole(Index at) const {
    prefetch(x + at, read_ahead_bytes);
    if constexpr (!Paired) return load(x + at);
    prefetch(y + at, read_ahead_bytes);
    return unfused_product(load(x + at), load(y + at));
  }

  KILN_INLINE Vec<T> first(Index count, Index ahead_bytes = read_ahead_bytes) const {
    prefetch(x, ahead_bytes);
    if constexpr (!Paired) return load_masked(x, static_cast<int>(count));
    prefetch(y, ahead_bytes);
    return unfused_product(load_masked(x, static_cast<int>(count)),
                           load_masked(y, static_cast<int>(count)));
  }
};

// Up to twice `Vectors` vectors, without a call and in the order of memory.
template <int Vectors = 8, class T, bool Paired>
KILN_INLINE Vec<T> fold_short(const TermVectors<T, Paired>& terms, Index n) {
  if constexpr (Vectors == 0) {
    return terms.first(n);
  } else {
    const auto vector = [&](int i) KILN_INLINED { return terms.whole(i * lanes<T>); };
    const Index left = n > Vectors * lanes<T> ? Vectors * lanes<T> : 0;
    const Vec<T> front = left > 0 ? fold_vectors<Vectors>(vector) : zeros<T>();
    const Vec<T> rest = fold_short<Vectors / 2>(terms.from(left, left), n - left);
    return left > 0 ? add_pairs(front, rest) : rest;
  }
}

template <class T, bool Paired>
Vec<T> fold_long(const TermVectors<T, Paired>& terms, Index first, Index n) {
  if (n <= 16 * lanes<T>) return fold_short(terms.from(first, first), n);
  if (n == 32 * lanes<T>)
    return fold_vectors<32>([&](int i) KILN_INLINED { return terms.whole(first + i * lanes<T>); });
  const Index left = left_subtree(n);
  const Vec<T> front = fold_long(terms, first, left);
  return add_pairs(front, fold_long(terms, first + left, n - left));
}

// The terms are copied for the call, so that the caller's can stay in registers.
template <class T, bool Paired>
KILN_INLINE Vec<T> fold(const TermVectors<T, Paired>& terms, Index n) {
  if (n <= lanes<T>) return terms.first(n);
  return n <= 16 * lanes<T> ? fold_short(terms, n) : fold_long(TermVectors<T, Paired>{terms}, 0, n);
}

// The most rows or segments whose sums wait to be written.
template <class T>
inline constexpr Index most_rows = 1024 / sizeof(T);

// Of the vectors `folded(i)`, for i below `count`.
template <class T, class Folded>
KILN_INLINE void sum_folded(Index count, T* sums, const Folded& folded) {
  for (Index i = 0; i < count; i += lanes<T>) {
    Vec<T> v[lanes<T>];
    KILN_PRAGMA(GCC unroll 1)
    for (int at = 0; at < lanes<T>; ++at) v[at] = i + at < count ? folded(i + at) : zeros<T>();
    store(sums + i, fold_vectors<lanes<T>>([&](int at) KILN_INLINED { return v[at]; }));
  }
}

template <class T>
KILN_INLINE void finish_sums(T* sums, const Strided<T, 1>& results) {
  const Index count = results.size();
  for (Index i = 0; i < count; ++i) sums[i] = detail::finish_sum<T>(sums[i]);
  for (Index i = 0; i < count; i += lanes<T>)
    store_some(&results(i), load(sums + i), count - i, results.stride[0]);
}

// Where the row index runs fastest, the lanes are rows and nothing is folded. A strip of rows is
// long enough for each column's share to repay its page.
template <class T, bool Paired>
struct Strip {
  static constexpr int columns = 8;  // That are added in registers.

  TermVectors<T, Paired> terms;
  Index x_pitch, y_pitch, rows;

  void add(Index first, Index n, T* sums) const {
    if (n <= columns) return add_few(first, n, sums);
    T rest[most_rows<T>];
    const Index left = left_subtree(n);
    add(first, left, sums);
    add(first + left, n - left, rest);
    for (Index i = 0; i < rows; i += lanes<T>) store(sums + i, load(sums + i) + load(rest + i));
  }

 private:
  void add_few(Index first, Index n, T* sums) const {
    for (Index i = 0; i < rows; i += lanes<T>) {
      store(sums + i, add_vectors<columns>([&](int j) KILN_INLINED {
              return j >= n ? zeros<T>()
                            : terms.from(i + (first + j) * x_pitch, i + (first + j) * y_pitch)
                                  .first(smaller(lanes<T>, rows - i), most_rows<T> * sizeof(T));
            }));
    }
  }
};

template <class T, bool Paired>
void sum_each_row(const Strided<const T, 2>& x, const Strided<const T, 2>& y,
                  const Strided<T, 1>& results) {
  const TermVectors<T, Paired> all{x.data, y.data};
  const Index n = x.extent[1];
  const bool along_rows = x.stride[1] == 1 && (!Paired || y.stride[1] == 1);
  for (Index first = 0; first < results.size(); first += most_rows<T>) {
    const Index rows = smaller(most_rows<T>, results.size() - first);
    const auto row = [&](Index i) KILN_INLINED {
      return all.from((first + i) * x.stride[0], (first + i) * y.stride[0]);
    };
    T sums[most_rows<T>];
    // The shortest rows never leave the registers.
    const auto unrolled = [&](const auto& folded) KILN_INLINED {
      for (Index i = 0; i < rows; i += lanes<T>) {
        store(sums + i, fold_vectors<lanes<T>>([&](int at) KILN_INLINED {
                return i + at < rows ? folded(row(i + at)) : zeros<T>();
              }));
      }
    };
    if (!along_rows) {
      Strip<T, Paired>{row(0), x.stride[1], y.stride[1], rows}.add(0, n, sums);
    } else if (n <= lanes<T>) {
      unrolled([&](const auto& terms) KILN_INLINED { return terms.first(n); });
    } else if (n <= 2 * lanes<T>) {
      unrolled([&](const auto& terms) KILN_INLINED {
        return add_pairs(terms.whole(0), terms.from(lanes<T>, lanes<T>).first(n - lanes<T>));
      });
    } else {
      sum_folded(rows, sums, [&](Index i) KILN_INLINED { return fold(row(i), n); });
    }
    finish_sums(sums, segment(results, first, rows));
  }
}

template <class T>
void sum_each_segment(const T* x, const ShortSegments& segments, const Strided<T, 1>& results) {
  static_assert(ShortSegments::most <= most_rows<T>);
  T sums[most_rows<T>];
  sum_folded(segments.count, sums, [&](Index i) KILN_INLINED {
    return fold(TermVectors<T, false>{x + segments.first[i], nullptr}, segments.size[i]);
  });
  finish_sums(sums, results);
}

}  // namespace
}  // namespace kiln::host
