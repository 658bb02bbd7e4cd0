#pragma once

// A few rows of a matrix, held as a panel with a row in each lane. They are solved against the
// finished rows above them, and then factored where they cross the diagonal. Each element is read
// and written once.

#include "blocks/microtile.hpp"

namespace kiln::host {
namespace {

template <class T>
class RowPanel {
 public:
  static constexpr int width = panel_width<T>;

  // For rows of up to n columns.
  RowPanel(void* work, Index n)
      : data_(static_cast<T*>(work)), inverse_(data_ + round_up(n, strip_rows) * width) {}

  void invert_diagonal(const Strided<const T, 2>& l) {
    for (Index j = 0; j < l.extent[0]; ++j) inverse_[j] = 1 / l(j, j);
  }

  // to = from·L⁻ᵀ, where L's diagonal has been inverted.
  void solve(const Strided<const T, 2>& l, const Strided<const T, 2>& from, const Strided<T, 2>& to,
             Prefetcher next) {
    pack_panel(from, data_);
    with_vectors<T>(from.extent[0], [&](auto count) {
      for (Index j = 0; j < from.extent[1]; j += patch_rows) {
        next.advance();
        solve_columns<decltype(count)::value>(&l(j, 0), l.stride[0], l.stride[1], j);
      }
    });
    unpack_panel(data_, to);
  }

  void copy_to(Lines<T> to, Index columns) const { copy_panel<T, T>({data_, width}, to, columns); }

  // Of each row just solved, in the order of base/summation.hpp.
  void sum_squares(Index rows, Index columns, T* sums) const {
    for (Index i = 0; i < rows; i += lanes<T>) {
      Vec<T> sum = zeros<T>();
      for (Index first = columns - strip_rows; first >= 0; first -= strip_rows) {
        Vec<T> part = zeros<T>();
        KILN_UNROLLED
        for (int j = strip_rows - 1; j >= 0; --j) {
          const Vec<T> x = load(data_ + (first + j) * width + i);
          part = multiply_add(x, x, part);
        }
        sum = sum + part;
      }
      store(sums + i, sum);
    }
  }

  // Factors the triangle that follows the `first` columns just solved. Returns info.
  int factor(Index first, const Strided<const T, 2>& from, T shift, const Strided<T, 2>& to) {
    const Index n = from.extent[0];
    T* const square = data_ + first * width;
    for (Index i = 0; i < n; i += lanes<T>) {
      gather_columns(block(from, i, 0, lanes<T>, i), square + i, width);
      for (Index j = i; j < round_up(n, patch_rows); ++j) store(square + j * width + i, zeros<T>());
      for_each_in_corner(i, n, [&](Index row, Index j) { square[j * width + row] = from(row, j); });
    }
    for (Index j = 0; j < n && shift != 0; ++j) square[j * width + j] += shift;
    for (Index j = 0; j < n; j += patch_rows) {
      const Index skipped = j / lanes<T> * lanes<T>;
      int info = 0;
      with_vectors<T>(n - skipped, [&](auto count) {
        info = factor_columns<decltype(count)::value>(first + j, j, skipped,
                                                      smaller(patch_rows, n - j));
      });
      if (info != 0) return info;
    }
    for (Index i = 0; i < n; i += lanes<T>) {
      scatter_columns(square + i, width, block(to, i, 0, lanes<T>, i));
      for_each_in_corner(i, n, [&](Index row, Index j) { to(row, j) = square[j * width + row]; });
    }
    return 0;
  }

 private:
  // The triangle where a vector's rows meet the diagonal.
  template <class Body>
  KILN_INLINE static void for_each_in_corner(Index first, Index n, const Body& body) {
    KILN_UNROLLED
    for (int i = 0; i < lanes<T>; ++i) {
      if (first + i >= n) return;
      KILN_UNROLLED
      for (int j = 0; j <= i; ++j) body(first + i, first + j);
    }
  }

  // Up to 32 columns are one running sum, as in MatrixLanes, so that both give the same bits.
  template <int Count>
  KILN_INLINE static Patch<T, Count> products(const T* strip, Index down, Index along,
                                              const T* panel, Index depth) {
    using Sums = Patch<T, Count>;
    return depth < 32 ? Sums(strip, down, along, panel, depth)
                      : Sums::template blocked<32>(strip, down, along, panel, depth);
  }

  // The strip's worth of columns from `first` on. `l` is L's row of that number.
  template <int Count>
  void solve_columns(const T* l, Index down, Index along, Index first) {
    Patch<T, Count> patch = products<Count>(l, down, along, data_, first);
    T* const columns = data_ + first * width;
    const T* const inverse = inverse_ + first;
    l += first * along;
    KILN_UNROLLED
    for (int j = 0; j < patch_rows; ++j) {
      KILN_UNROLLED
      for (int v = 0; v < Count; ++v) {
        T* const at = columns + j * width + v * lanes<T>;
        patch.sum[j][v] = (load(at) - patch.sum[j][v]) * broadcast(inverse[j]);
        store(at, patch.sum[j][v]);
      }
      KILN_UNROLLED
      for (int later = j + 1; later < patch_rows; ++later) {
        const auto factor = broadcast(l[later * down + j * along]);
        KILN_UNROLLED
        for (int v = 0; v < Count; ++v)
          patch.sum[later][v] = multiply_add(factor, patch.sum[j][v], patch.sum[later][v]);
      }
    }
  }

  // With the bits that its lane will have. Waiting for the vector would put two trips through
  // memory in the chain of pivots, which bounds a small matrix.
  KILN_INLINE static T next_pivot(T entry, T products, T beside, T inverse) {
    const Vec<T> solved = broadcast(beside) * broadcast(inverse);
    return lane_of<T>(broadcast(entry) - multiply_add(solved, solved, broadcast(products)), 0);
  }

  // `count` columns from `first` on, whose diagonal starts in `lane`. The `skipped` lanes lie
  // wholly above it.
  template <int Count>
  int factor_columns(Index first, Index lane, Index skipped, Index count) {
    Patch<T, Count> patch = products<Count>(data_ + lane, 1, width, data_ + skipped, first);
    T pivot = 0;
    KILN_UNROLLED
    for (int j = 0; j < patch_rows; ++j) {
      if (j >= count) return 0;
      T* const column = data_ + (first + j) * width;
      Vec<T> solved[Count];
      KILN_UNROLLED
      for (int v = 0; v < Count; ++v)
        solved[v] = load(column + skipped + v * lanes<T>) - patch.sum[j][v];
      store(column + skipped, solved[0]);
      if (j == 0) pivot = column[lane];
      if (!(pivot > 0)) return static_cast<int>(first + j + 1);
      const T root = std::sqrt(pivot);
      const T inverse = inverse_[first + j] = 1 / root;
      if (j + 1 < patch_rows) {
        const Index next = lane + j + 1;
        pivot = next_pivot(column[width + next], lane_of<T>(patch.sum[j + 1][0], next - skipped),
                           column[next], inverse);
      }
      KILN_UNROLLED
      for (int v = 0; v < Count; ++v) {
        solved[v] = solved[v] * broadcast(inverse);
        store(column + skipped + v * lanes<T>, solved[v]);
      }
      KILN_UNROLLED
      for (int later = j + 1; later < patch_rows; ++later) {
        const auto factor = broadcast(column[lane + later]);
        KILN_UNROLLED
        for (int v = 0; v < Count; ++v)
          patch.sum[later][v] = multiply_add(factor, solved[v], patch.sum[later][v]);
      }
      // The lanes above the diagonal would otherwise grow from column to column.
      store_some(column + skipped, zeros<T>(), lane + j - skipped);
      column[lane + j] = root;
    }
    return 0;
  }

  T* data_;
  T* inverse_;  // Of L's diagonal.
};

}  // namespace
}  // namespace kiln::host
