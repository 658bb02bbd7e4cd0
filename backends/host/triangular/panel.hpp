#pragma once

// A few right-hand sides of a small triangle, held as a panel with one in each lane. The triangle
// is read where it lies.

#include "blocks/microtile.hpp"

namespace kiln::host {
namespace {

template <class T>
class SidesPanel {
 public:
  SidesPanel(const Sweep<T>& sweep, void* work, NextTask& next)
      : l_(sweep.upper ? detail::reversed(sweep.a) : sweep.a),
        upper_(sweep.upper),
        solves_(sweep.solves),
        n_(l_.extent[0]),
        data_(static_cast<T*>(work)),
        pivots_(data_ + round_up(n_, strip_rows) * width),
        next_(next) {
    for (Index i = 0; i < n_; ++i) pivots_[i] = sweep.unit ? 1 : l_(i, i);
    for (Index i = 0; i < n_ && solves_; ++i) pivots_[i] = 1 / pivots_[i];
  }

  void apply(const Strided<T, 2>& b) const {
    T* const first_row = upper_ ? data_ + (n_ - 1) * width : data_;
    const Index pitch = upper_ ? -width : width;
    for (Index j = 0; j < b.extent[1]; j += width) {
      const auto sides = transposed(block(b, 0, j, n_, width));
      for (Index i = 0; i < sides.extent[0]; i += lanes<T>)
        gather_columns<T>(segment(sides, i, lanes<T>), first_row + i, pitch);
      with_vectors<T>(sides.extent[0], [&](auto count) {
        solves_ ? solve<decltype(count)::value>() : multiply<decltype(count)::value>();
      });
      for (Index i = 0; i < sides.extent[0]; i += lanes<T>)
        scatter_columns(first_row + i, pitch, segment(sides, i, lanes<T>));
    }
  }

 private:
  static constexpr Index width = panel_width<T>;

  // The strip that is short comes first, where it has no rows before it to read.
  template <int Count>
  void solve() const {
    const Index short_rows = n_ % patch_rows;
    if (short_rows > 0) solve_strip<Count, false>(0, short_rows);
    for (Index first = short_rows; first < n_; first += patch_rows)
      solve_strip<Count, true>(first, patch_rows);
  }

  template <int Count>
  void multiply() const {
    const Index short_rows = n_ % patch_rows;
    for (Index first = n_ - patch_rows; first >= 0; first -= patch_rows)
      multiply_strip<Count, true>(first, patch_rows);
    if (short_rows > 0) multiply_strip<Count, false>(0, short_rows);
  }

  template <int Count, Summation summation>
  KILN_INLINE Patch<T, Count> products_before(Index first) const {
    next_.advance();
    return summed<summation, Count>(&l_(first, 0), l_.stride[0], l_.stride[1], data_, first);
  }

  template <int Count, bool Whole>
  KILN_INLINE void solve_strip(Index first, Index rows) const {
    Patch<T, Count> patch = products_before<Count, Summation::blocked>(Whole ? first : 0);
    const T* column = &l_(first, first);
    KILN_UNROLLED
    for (int k = 0; k < patch_rows; ++k, column += l_.stride[1]) {
      if (!Whole && k >= rows) break;
      T* const row = data_ + (first + k) * width;
      KILN_UNROLLED
      for (int j = 0; j < Count; ++j) {
        patch.sum[k][j] =
            (load(row + j * lanes<T>) - patch.sum[k][j]) * broadcast(pivots_[first + k]);
        store(row + j * lanes<T>, patch.sum[k][j]);
      }
      add_column<Count, Whole>(patch, column, k, patch.sum[k], rows);
    }
  }

  // Partial sums are short, for GEMM's accuracy rule.
  template <int Count, bool Whole>
  KILN_INLINE void multiply_strip(Index first, Index rows) const {
    Patch<T, Count> patch = products_before<Count, Summation::short_blocks>(Whole ? first : 0);
    const T* column = &l_(first, first);
    KILN_UNROLLED
    for (int k = 0; k < patch_rows; ++k, column += l_.stride[1]) {
      if (!Whole && k >= rows) break;
      T* const row = data_ + (first + k) * width;
      Vec<T> x[Count];
      KILN_UNROLLED
      for (int j = 0; j < Count; ++j) {
        x[j] = load(row + j * lanes<T>);
        store(row + j * lanes<T>,
              multiply_add(broadcast(pivots_[first + k]), x[j], patch.sum[k][j]));
      }
      add_column<Count, Whole>(patch, column, k, x, rows);
    }
  }

  // To the sums of the rows after k.
  template <int Count, bool Whole>
  KILN_INLINE void add_column(Patch<T, Count>& patch, const T* column, int k,
                              const Vec<T> (&x)[Count], Index rows) const {
    KILN_UNROLLED
    for (int i = k + 1; i < patch_rows; ++i) {
      if (!Whole && i >= rows) break;
      const auto entry = broadcast(column[i * l_.stride[0]]);
      KILN_UNROLLED
      for (int j = 0; j < Count; ++j) patch.sum[i][j] = multiply_add(entry, x[j], patch.sum[i][j]);
    }
  }

  Strided<const T, 2> l_;
  bool upper_, solves_;
  Index n_;
  T* data_;
  T* pivots_;  // For trsm, their reciprocals.
  NextTask& next_;
};

}  // namespace
}  // namespace kiln::host
