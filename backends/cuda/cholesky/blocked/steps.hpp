#pragma once

#include <kiln/ops/cholesky/problem.hpp>

namespace kiln::cuda {

// One step of the blocked right-looking factorisation, as views of the whole batch.
template <class T>
struct CholeskyStep {
  Strided<T, 3> diagonal;  // Factor this,
  Strided<T, 3> panel;     // solve the rows below it,
  Strided<T, 3> target;    // and subtract source·sourceᵀ from the lower trapezoid of this.
  Strided<T, 3> source;
};

// The step for the `width` columns from `first` on; `width` divides 256. Panels are narrow to keep
// the serial part short. They update only their own strip of 256 columns, and the rest of the
// matrix is updated once per strip, which saves passes over it and roundings of its entries.
template <class T>
KILN_FUNCTION CholeskyStep<T> cholesky_step(const Strided<T, 3>& l, Index first, Index width) {
  constexpr Index strip = 256;
  const Index n = l.extent[1];
  const Index next = first + width;
  CholeskyStep<T> step;
  step.diagonal = block(l, first, first, width, width);
  if (next >= n) return step;
  step.panel = block(l, next, first, n, width);
  const bool ends_strip = next % strip == 0;
  step.target = block(l, next, next, n, ends_strip ? n : strip - next % strip);
  step.source = ends_strip ? block(l, next, next - strip, n, strip) : step.panel;
  return step;
}

// A step's diagonal blocks, which take the shift as they are factored.
template <class T>
KILN_FUNCTION CholeskyProblem<T> diagonal_of(CholeskyProblem<T> p, const CholeskyStep<T>& step) {
  p.a = p.l = step.diagonal;
  p.other = OtherTriangle::keep;
  return p;
}

}  // namespace kiln::cuda
