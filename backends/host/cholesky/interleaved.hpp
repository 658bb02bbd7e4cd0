#pragma once

// Small matrices, one in each lane.

#include "blocks/prefetch.hpp"

namespace kiln::host {
namespace {

template <class T>
class MatrixLanes {
 public:
  MatrixLanes(void* work, Index n) : data_(static_cast<T*>(work)), n_(n) {
    std::fill_n(data_, n * n * lanes<T>, T{0});
  }

  // Spare lanes get the identity.
  void read(const Strided<const T, 3>& a) {
    for_each_line(a, false, [](const auto& line, T* vectors, Index pitch) {
      gather_columns(line, vectors, pitch);
    });
    for (Index lane = a.extent[0]; lane < lanes<T>; ++lane) {
      for (Index j = 0; j < n_; ++j) at(j, j)[lane] = 1;
    }
  }

  void shift(const Strided<const T, 1>& shifts) {
    const Vec<T> each = load_some(shifts.data, shifts.size(), shifts.stride[0]);
    for (Index j = 0; j < n_; ++j) store(at(j, j), load(at(j, j)) + each);
  }

  // Left-looking. A lane that fails carries on, and its first root that is not positive tells
  // where.
  void factor(Prefetcher next_input, Prefetcher next_output) {
    for (Index j = 0; j < n_; ++j) {
      next_input.advance();
      next_output.advance();
      finish_rows<1>(j, j, broadcast(T{1}));
      const Vec<T> root = square_root(load(at(j, j)));
      store(at(j, j), root);
      const Vec<T> inverse = broadcast(T{1}) / root;
      Index i = j + 1;
      for (; i + 6 <= n_; i += 6) finish_rows<6>(i, j, inverse);
      for (; i + 2 <= n_; i += 2) finish_rows<2>(i, j, inverse);
      if (i < n_) finish_rows<1>(i, j, inverse);
    }
  }

  void write(const Strided<T, 3>& l, OtherTriangle other, const Strided<int, 1>& info) {
    if (other == OtherTriangle::zero && l.stride[1] == n_ * l.stride[2]) {
      scatter_columns<T>(data_, lanes<T>,
                         {l.data, {l.extent[0], n_ * n_}, {l.stride[0], l.stride[2]}});
    } else {
      for_each_line(l, other == OtherTriangle::zero, [](const auto& line, T* vectors, Index pitch) {
        scatter_columns(vectors, pitch, line);
      });
    }
    int failed[lanes<T>] = {};
    for (auto j = static_cast<int>(n_); j > 0; --j) {
      const T* const roots = at(j - 1, j - 1);
      for (int lane = 0; lane < lanes<T>; ++lane) failed[lane] = roots[lane] > 0 ? failed[lane] : j;
    }
    for (Index lane = 0; lane < l.extent[0]; ++lane) info(lane) = failed[lane];
  }

 private:
  T* at(Index i, Index j) const { return data_ + (i * n_ + j) * lanes<T>; }

  // Calls `use(line, its vectors, their pitch)` for the rows or the columns, whichever lie closer
  // together: whole, or their part in the lower triangle.
  template <class Element, class Use>
  KILN_INLINE void for_each_line(const Strided<Element, 3>& m, bool whole, const Use& use) {
    const bool rows = m.stride[2] <= m.stride[1];
    for (Index line = 0; line < n_; ++line) {
      const Index i = rows || !whole ? line : 0;
      const Index j = rows ? 0 : line;
      const Index length = whole ? n_ : rows ? line + 1 : n_ - line;
      use(
          Strided<Element, 2>{
              &m(0, i, j), {m.extent[0], length}, {m.stride[0], m.stride[rows ? 2 : 1]}},
          at(i, j), (rows ? 1 : n_) * lanes<T>);
    }
  }

  template <int Rows>
  KILN_INLINE void finish_rows(Index first, Index j, Vec<T> inverse) {
    T* const rows = at(first, 0);
    const T* const pivot_row = at(j, 0);
    const Index pitch = n_ * lanes<T>;
    Vec<T> dot[Rows];
    KILN_UNROLLED
    for (int i = 0; i < Rows; ++i) dot[i] = zeros<T>();
    for (Index k = 0; k < j * lanes<T>; k += lanes<T>) {
      const Vec<T> right = load(pivot_row + k);
      KILN_UNROLLED
      for (int i = 0; i < Rows; ++i)
        dot[i] = multiply_add(load(rows + i * pitch + k), right, dot[i]);
    }
    KILN_UNROLLED
    for (int i = 0; i < Rows; ++i) {
      T* const element = rows + i * pitch + j * lanes<T>;
      store(element, (load(element) - dot[i]) * inverse);
    }
  }

  T* data_;
  Index n_;
};

}  // namespace
}  // namespace kiln::host
