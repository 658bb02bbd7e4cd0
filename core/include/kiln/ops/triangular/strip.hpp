#pragma once

#include <kiln/ops/gemm/problem.hpp>
#include <kiln/ops/triangular/problem.hpp>

namespace kiln::detail {

template <TriangularKind Kind, class T>
TriangularProblem<Kind, T> problem_of(const LeftForm<T>& p) {
  return {p.a,
          p.b,
          Side::left,
          p.upper ? Triangle::upper : Triangle::lower,
          Transposition::none,
          p.unit ? Diagonal::unit : Diagonal::stored,
          p.alpha,
          p.mixed};
}

// One step of a blocked trsm or trmm, without alpha.
template <class T>
struct Strip {
  LeftForm<T> diagonal;           // B(i) ← A(i, i)⁻¹·B(i), or A(i, i)·B(i).
  BatchedGemmProblem<T, T> rest;  // B(r) ∓= A(r, i)·B(i), for the rows r that depend on these.
};

// For `rows` rows from `first` on, of a batch that is not mixed.
template <class T>
Strip<T> strip_of(const LeftForm<T>& p, Index first, Index rows) {
  const Strided<T, 3> x = block(p.b, first, 0, rows, p.columns());
  const Index row = p.upper ? 0 : first + x.extent[1];
  const Index count = p.upper ? first : p.order() - row;
  return {{p.kind,
           block(p.a, first, first, rows, rows),
           x,
           p.upper,
           p.unit,
           1,
           {},
           false,
           p.conjugated},
          {block(p.a, row, first, count, rows),
           x,
           block(p.b, row, 0, count, p.columns()),
           p.solves() ? T{-1} : T{1},
           1,
           {p.conjugated, false}}};
}

}  // namespace kiln::detail
