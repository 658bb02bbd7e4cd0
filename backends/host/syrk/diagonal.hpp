#pragma once

// A tile on the diagonal of a·aᵀ. One packed copy of a serves as both operands, and each strip
// takes only the vectors that meet the triangle. Its sums are those of any other tile.

#include "blocks/update.hpp"

namespace kiln::host {
namespace {

template <class T>
class DiagonalTile {
 public:
  // A `triangular` a is upper, with zeros below.
  DiagonalTile(const Update<T>& update, bool triangular, void* work)
      : a_(update.a),
        upper_(!detail::lies_by_rows(update.to)),
        c_(upper_ ? transposed(update.to) : update.to),
        n_(c_.extent[0]),
        pitch_(odd_pitch<T>(n_)),
        scale_(update.scale),
        adds_(update.from.data != nullptr),
        triangular_(triangular),
        packed_(static_cast<T*>(work)) {}

  template <Summation summation>
  void add(const Operands& next) {
    const Index depth = even_slice(a_.extent[1]);
    NextTask ahead(
        next, detail::ceil_div(a_.extent[1], product_depth) * detail::ceil_div(n_, patch_rows));
    for (Index k = 0; k < a_.extent[1]; k += depth, adds_ = true) {
      const auto slice = block(a_, 0, k, n_, depth);
      for (Index i = 0; i < n_; i += lanes<T>)
        gather_columns(segment(slice, i, lanes<T>), packed_ + i, pitch_);
      for (Index i = 0; i < n_; i += patch_rows) {
        ahead.advance();
        add_strip<summation>(i, k, slice.extent[1]);
      }
    }
  }

 private:
  template <Summation summation>
  void add_strip(Index i, Index k, Index depth) const {
    const Index end = upper_ ? n_ : smaller(n_, i + patch_rows);
    for (Index j = upper_ ? i / lanes<T> * lanes<T> : 0; j < end; j += panel_width<T>) {
      const Index zeros = triangular_ ? std::clamp<Index>(std::max(i, j) - k, 0, depth) : 0;
      const T* const first = packed_ + zeros * pitch_;
      with_vectors<T>(end - j, [&](auto count) {
        store_patch(summed<summation, decltype(count)::value>(first + i, 1, pitch_, first + j,
                                                              depth - zeros, pitch_),
                    i, j);
      });
    }
  }

  template <int Count>
  KILN_INLINE void store_patch(const Patch<T, Count>& patch, Index first_row,
                               Index first_column) const {
    KILN_UNROLLED
    for (int i = 0; i < patch_rows; ++i) {
      const Index row = first_row + i;
      if (row >= n_) break;
      KILN_UNROLLED
      for (int j = 0; j < Count; ++j) {
        const Index column = first_column + j * lanes<T>;
        const auto begin =
            static_cast<int>(upper_ && j == 0 ? std::max<Index>(row - column, 0) : 0);
        const auto end = static_cast<int>(smaller((upper_ ? n_ : row + 1) - column, lanes<T>));
        store_vector(&c_(row, column), patch.sum[i][j], begin, end);
      }
    }
  }

  KILN_INLINE void store_vector(T* to, Vec<T> sum, int begin, int end) const {
    if (c_.stride[1] != 1) return store_strided(to, sum, begin, end);
    const Vec<T> old = adds_ ? load_between(to, begin, end) : zeros<T>();
    store_between(to, multiply_add(broadcast(scale_), sum, old), begin, end);
  }

  __attribute__((noinline)) void store_strided(T* to, Vec<T> sum, int begin, int end) const {
    T values[lanes<T>] = {};
    for (int at = begin; at < end && adds_; ++at) values[at] = to[at * c_.stride[1]];
    store(values, multiply_add(broadcast(scale_), sum, load(values)));
    for (int at = begin; at < end; ++at) to[at * c_.stride[1]] = values[at];
  }

  Strided<const T, 2> a_;
  bool upper_;  // Whether `c_` is the transpose, so that its rows lie close together.
  Strided<T, 2> c_;
  Index n_, pitch_;
  T scale_;
  bool adds_, triangular_;
  T* packed_;
};

}  // namespace
}  // namespace kiln::host
