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

template <class T, bool Paired>
Vec<T> fold_long(TermVectors<T, Paired> terms, Index n);

template <class T, bool Paired>
KILN_INLINE Vec<T> fold(TermVectors<T, Paired> terms, Index n) {
  return n <= lanes<T> ? terms.first(n) : fold_long(terms, n);
}

template <class T, bool Paired>
Vec<T> fold_long(TermVectors<T, Paired> terms, Index n) {
  const auto vector = [&](int i) KILN_INLINED { return terms.whole(i * lanes<T>); };
  if (n == 32 * lanes<T>) return fold_vectors<32>(vector);
  if (n == 8 * lanes<T>) return fold_vectors<8>(vector);
  if (n == 4 * lanes<T>) return fold_vectors<4>(vector);
  if (n == 2 * lanes<T>) return fold_vectors<2>(vector);
  const Index left = left_subtree(n);
  const Vec<T> front = fold(terms, left);
  return add_pairs(front, fold(terms.from(left, left), n - left));
}

// Where the row index runs fastest, the lanes are rows and nothing is folded. A strip of rows is
// long enough for each column's share to repay its page.
template <class T, bool Paired>
struct Strip {
  static constexpr Index most_rows = 1024 / sizeof(T);
  static constexpr int columns = 8;  // That are added in registers.

  TermVectors<T, Paired> terms;
  Index x_pitch, y_pitch, rows;

  void add(Index first, Index n, T* sums) const {
    if (n <= columns) return add_few(first, n, sums);
    T rest[most_rows];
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
                                  .first(smaller(lanes<T>, rows - i), most_rows * sizeof(T));
            }));
    }
  }
};

template <class T, bool Paired>
void sum_each_row(const Strided<const T, 2>& x, const Strided<const T, 2>& y,
                  const Strided<T, 1>& results) {
  constexpr Index most_rows = Strip<T, Paired>::most_rows;
  const TermVectors<T, Paired> all{x.data, y.data};
  const Index n = x.extent[1];
  const bool along_rows = x.stride[1] == 1 && (!Paired || y.stride[1] == 1);
  for (Index first = 0; first < results.size(); first += most_rows) {
    const Index rows = smaller(most_rows, results.size() - first);
    const auto row = [&](Index i) KILN_INLINED {
      return all.from((first + i) * x.stride[0], (first + i) * y.stride[0]);
    };
    T sums[most_rows];
    if (!along_rows) Strip<T, Paired>{row(0), x.stride[1], y.stride[1], rows}.add(0, n, sums);
    for (Index i = 0; along_rows && i < rows; i += lanes<T>) {
      store(sums + i, fold_vectors<lanes<T>>([&](int at) KILN_INLINED {
              return i + at < rows ? fold(row(i + at), n) : zeros<T>();
            }));
    }
    for (Index i = 0; i < rows; ++i) sums[i] = detail::finish_sum<T>(sums[i]);
    for (Index i = 0; i < rows; i += lanes<T>)
      store_some(&results(first + i), load(sums + i), rows - i, results.stride[0]);
  }
}

}  // namespace
}  // namespace kiln::host
