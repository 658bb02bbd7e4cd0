#pragma once

// Small matrices, one in each lane. A complex entry is two vectors: its real parts, and then its
// imaginary ones.

#include "blocks/prefetch.hpp"

namespace kiln::host {
namespace {

// Prefetches the lower triangles of a vector's worth of matrices, in as many turns as each has
// lines. They go in the order of memory, which is faster than a line of each at a time.
template <class T>
class TrianglePrefetcher {
 public:
  explicit TrianglePrefetcher(const Strided<const T, 3>& matrices)
      : by_rows_(detail::lies_by_rows(matrices)),
        lines_(by_rows_ ? matrices : transposed(matrices)) {
    if (lines_.stride[2] != 1) lines_.extent[0] = 0;
  }

  KILN_INLINE void advance() {
    const Index n = lines_.extent[1];
    for (const Index end = done_ + lines_.extent[0]; done_ < end; ++done_) {
      const Index line = done_ % n;
      const Index bytes = (by_rows_ ? line + 1 : n - line) * Index{sizeof(T)};
      const T* const start = &lines_(done_ / n, line, by_rows_ ? 0 : line);
      for (Index at = 0; at < bytes; at += line_bytes) prefetch<1>(start, at);
    }
  }

 private:
  bool by_rows_;
  Strided<const T, 3> lines_;
  Index done_ = 0;  // Lines.
};

template <class T>
class MatrixLanes {
  using R = detail::Real<T>;
  static constexpr int parts = detail::Scalar<T>::parts;
  static constexpr Index entry = Index{parts} * lanes<R>;

 public:
  MatrixLanes(void* work, Index n)
      : data_(static_cast<R*>(work)), n_(n), pitch_(lanes_pitch<T>(n)) {
    std::fill_n(data_, n * pitch_ * entry, R{0});
  }

  // Spare lanes get the identity.
  void read(const Strided<const T, 3>& a) {
    for_each_line(a, false, [](const auto& line, R* vectors, Index pitch) {
      gather_columns(line, vectors, pitch);
    });
    for (Index lane = a.extent[0]; lane < lanes<R>; ++lane) {
      for (Index j = 0; j < n_; ++j) at(j, j)[lane] = 1;
    }
  }

  void shift(const Strided<const R, 1>& shifts) {
    const Vec<R> each = load_some(shifts.data, shifts.size(), shifts.stride[0]);
    for (Index j = 0; j < n_; ++j) store(at(j, j), load(at(j, j)) + each);
  }

  // Left-looking. A lane that fails carries on, and its first root that is not positive tells
  // where.
  // It calls `after_row(j)` once that row is finished.
  template <class Input, class AfterRow>
  void factor(Input next_input, Prefetcher next_output, const AfterRow& after_row) {
    for (Index j = 0; j < n_; ++j) {
      next_input.advance();
      next_output.advance();
      finish_rows<1>(j, j, broadcast(R{1}));
      const Vec<R> root = square_root(load(at(j, j)));
      store(at(j, j), root);
      if (parts == 2) store(at(j, j) + lanes<R>, zeros<R>());
      const Vec<R> inverse = broadcast(R{1}) / root;
      Index i = j + 1;
      for (; i + 6 <= n_; i += 6) finish_rows<6>(i, j, inverse);
      for (; i + 2 <= n_; i += 2) finish_rows<2>(i, j, inverse);
      if (i < n_) finish_rows<1>(i, j, inverse);
      after_row(j);
    }
  }

  // Whether every vector of l can be written past the caches.
  static bool can_bypass(const Strided<T, 3>& l, OtherTriangle other) {
    const Index entries = l.extent[1] * l.extent[2];
    const auto bytes =
        reinterpret_cast<std::uintptr_t>(l.data) | (l.stride[0] | entries) * sizeof(T);
    return other == OtherTriangle::zero && l.stride[2] == 1 && l.stride[1] == l.extent[2] &&
           bytes % line_bytes == 0;
  }

  // The vectors that end in this row. Row by row, their way to memory overlaps the arithmetic.
  KILN_INLINE void write_bypassing(const Strided<T, 3>& l, Index row) const {
    const Index length = n_ * parts;
    for (Index k = row * length / lanes<R> * lanes<R>; k + lanes<R> <= (row + 1) * length;
         k += lanes<R>) {
      const R* const from = at(row, 0) + (k - row * length) * lanes<R>;
      Vec<R> v[lanes<R>];
      KILN_UNROLLED
      for (int i = 0; i < lanes<R>; ++i) v[i] = load(from + i * lanes<R>);
      transpose(v);
      KILN_UNROLLED
      for (int i = 0; i < lanes<R>; ++i) {
        if (i < l.extent[0]) store_bypassing(detail::parts_of(slice(l, i)).data + k, v[i]);
      }
    }
  }

  void write(const Strided<T, 3>& l, OtherTriangle other) {
    const auto scatter = [](const auto& line, R* vectors, Index pitch) {
      scatter_columns(vectors, pitch, line);
    };
    if (other == OtherTriangle::zero && l.stride[1] == n_ * l.stride[2] && pitch_ == n_) {
      use_parts<T>({l.data, {l.extent[0], n_ * n_}, {l.stride[0], l.stride[2]}}, data_, entry,
                   scatter);
    } else {
      for_each_line(l, other == OtherTriangle::zero, scatter);
    }
  }

  void report(const Strided<int, 1>& info) const {
    int failed[lanes<R>] = {};
    for (auto j = static_cast<int>(n_); j > 0; --j) {
      const R* const roots = at(j - 1, j - 1);
      for (int lane = 0; lane < lanes<R>; ++lane) failed[lane] = roots[lane] > 0 ? failed[lane] : j;
    }
    for (Index lane = 0; lane < info.extent[0]; ++lane) info(lane) = failed[lane];
  }

 private:
  R* at(Index i, Index j) const { return data_ + (i * pitch_ + j) * entry; }

  // Calls `use(a real line, its vectors, their pitch)` on the parts of a line.
  template <class Element, class Use>
  KILN_INLINE static void use_parts(const Strided<Element, 2>& line, R* vectors, Index pitch,
                                    const Use& use) {
    if (parts == 2 && line.stride[1] == 1 && pitch == entry) {
      auto both = detail::parts_of(line);
      both.extent[1] *= 2;
      both.stride[1] = 1;
      return use(both, vectors, lanes<R>);
    }
    for (int part = 0; part < parts; ++part)
      use(detail::parts_of(line, part), vectors + part * lanes<R>, pitch);
  }

  // Calls `use(line, its vectors, their pitch)` for the rows or the columns, whichever lie closer
  // together: whole, or their part in the lower triangle.
  template <class Element, class Use>
  KILN_INLINE void for_each_line(const Strided<Element, 3>& m, bool whole, const Use& use) {
    const bool rows = m.stride[2] <= m.stride[1];
    for (Index line = 0; line < n_; ++line) {
      const Index i = rows || !whole ? line : 0;
      const Index j = rows ? 0 : line;
      const Index length = whole ? n_ : rows ? line + 1 : n_ - line;
      use_parts(
          Strided<Element, 2>{
              &m(0, i, j), {m.extent[0], length}, {m.stride[0], m.stride[rows ? 2 : 1]}},
          at(i, j), (rows ? 1 : pitch_) * entry, use);
    }
  }

  template <int Rows>
  KILN_INLINE void finish_rows(Index first, Index j, Vec<R> inverse) {
    R* const rows = at(first, 0);
    const R* const pivot_row = at(j, 0);
    const Index pitch = pitch_ * entry;
    Vec<R> dot[Rows][parts];
    KILN_UNROLLED
    for (int i = 0; i < Rows * parts; ++i) dot[i / parts][i % parts] = zeros<R>();
    for (Index k = 0; k < j * entry; k += entry) {
      const Vec<R> re = load(pivot_row + k);
      const Vec<R> im = load(pivot_row + k + entry - lanes<R>);
      KILN_UNROLLED
      for (int i = 0; i < Rows; ++i) {
        const Vec<R> own = load(rows + i * pitch + k);
        dot[i][0] = multiply_add(own, re, dot[i][0]);
        if constexpr (parts == 2) {
          const Vec<R> own_im = load(rows + i * pitch + k + lanes<R>);
          dot[i][0] = multiply_add(own_im, im, dot[i][0]);
          dot[i][1] = multiply_add(own, zeros<R>() - im, multiply_add(own_im, re, dot[i][1]));
        }
      }
    }
    KILN_UNROLLED
    for (int i = 0; i < Rows * parts; ++i) {
      R* const element = rows + i / parts * pitch + j * entry + i % parts * lanes<R>;
      store(element, (load(element) - dot[i / parts][i % parts]) * inverse);
    }
  }

  R* data_;
  Index n_, pitch_;
};

}  // namespace
}  // namespace kiln::host
