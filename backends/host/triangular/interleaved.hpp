#pragma once

// Small triangles with a few right-hand sides, a matrix in each lane.

#include "blocks/prefetch.hpp"

namespace kiln::host {
namespace {

template <class T>
class TriangleLanes {
 public:
  TriangleLanes(const LeftForm<T>& p, void* work)
      : p_(p),
        n_(p.order()),
        by_rows_(detail::lies_by_rows(p.a)),
        entries_(static_cast<T*>(work)),
        pivots_(entries_ + n_ * n_ * lanes<T>),
        x_(pivots_ + n_ * lanes<T>) {}

  // For up to a vector's worth of matrices.
  void apply(Index first, Index count, bool and_back) const {
    const Index columns = p_.columns();
    // Each pass takes a turn for a line: the sweeps, the pivots, and reading long lines.
    const Index passes = (and_back ? 2 : 1) * columns + (n_ > lanes<T> ? 2 : 1);
    NextTask next(Operands::of(p_.a, p_.b, first + count, lanes<T>), passes * n_);
    read(segment(p_.a, first, count), next);
    const Index down = (by_rows_ ? n_ : 1) * lanes<T>;
    const Index along = (by_rows_ ? 1 : n_) * lanes<T>;
    // Columns that follow each other are moved as one.
    const Index together = p_.b.stride[2] == n_ * p_.b.stride[1] ? columns : 1;
    for (Index j = 0; j < columns; j += together) {
      const Strided<T, 2> sides{
          &p_.b(first, 0, j), {count, together * n_}, {p_.b.stride[0], p_.b.stride[1]}};
      gather_columns<T>(sides, x_, lanes<T>);
      for (T* x = x_; x < x_ + together * n_ * lanes<T>; x += n_ * lanes<T>) {
        sweep(x, p_.upper, down, along, next);
        if (and_back) sweep(x, !p_.upper, along, down, next);
      }
      scatter_columns(x_, lanes<T>, sides);
    }
  }

 private:
  // Short lines that follow each other are moved as one, with what lies between the triangle's.
  KILN_INLINE void read(const Strided<const T, 3>& a, NextTask& next) const {
    const Strided<const T, 3> lines = by_rows_ ? a : transposed(a);
    const auto gather = [&](Index line, Index start, Index length) {
      gather_columns<T>(
          {&lines(0, line, start), {a.extent[0], length}, {a.stride[0], lines.stride[2]}},
          entries_ + (line * n_ + start) * lanes<T>, lanes<T>);
    };
    if (n_ <= lanes<T> && lines.stride[1] == n_ && lines.stride[2] == 1) {
      gather(0, 0, n_ * n_);
    } else {
      for (Index line = 0; line < n_; ++line) {
        next.advance();
        by_rows_ == p_.upper ? gather(line, line, n_ - line) : gather(line, 0, line + 1);
      }
    }
    const Vec<T> one = broadcast(T{1});
    for (Index i = 0; i < n_; ++i) {
      next.advance();
      const Vec<T> pivot = p_.unit ? one : load(entries_ + i * (n_ + 1) * lanes<T>);
      store(pivots_ + i * lanes<T>, p_.solves() ? one / pivot : pivot);
    }
  }

  KILN_INLINE void sweep(T* x, bool upper, Index down, Index along, NextTask& next) const {
    const Index step = upper ? -lanes<T> : lanes<T>;
    const Index corner = upper ? (n_ - 1) * lanes<T> : 0;
    const T* const l = entries_ + corner * (n_ + 1);
    x += corner;
    if (upper) {
      down = -down;
      along = -along;
    }
    for (Index turn = 0; turn < n_; ++turn) {
      const Index i = p_.solves() ? turn : n_ - 1 - turn;
      next.advance();
      const T* const row = l + i * down;
      Vec<T> sum[2] = {zeros<T>(), zeros<T>()};
      if (i % 2 == 1) sum[0] = load(row) * load(x);
      for (Index k = i % 2; k < i; k += 2) {
        sum[0] = multiply_add(load(row + k * along), load(x + k * step), sum[0]);
        sum[1] = multiply_add(load(row + (k + 1) * along), load(x + (k + 1) * step), sum[1]);
      }
      const Vec<T> pivot = load(pivots_ + corner + i * step);
      const Vec<T> own = load(x + i * step);
      store(x + i * step, p_.solves() ? (own - (sum[0] + sum[1])) * pivot
                                      : multiply_add(pivot, own, sum[0] + sum[1]));
    }
  }

  const LeftForm<T>& p_;
  Index n_;
  bool by_rows_;
  T* entries_;  // As the matrices lie.
  T* pivots_;   // For trsm, their reciprocals.
  T* x_;
};

}  // namespace
}  // namespace kiln::host
