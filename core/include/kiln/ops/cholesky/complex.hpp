#pragma once

// Recursive, by halves:
//
//   L₁₁ = chol(A₁₁),   L₂₁ = A₂₁·L₁₁⁻ᴴ,   L₂₂ = chol(A₂₂ − L₂₁·L₂₁ᴴ).
//
// The smallest blocks go to a backend's complex kernel. The real factor of an embedded matrix would
// not do: its rounding errors are not those of any complex matrix nearby.

#include <kiln/ops/triangular/complex.hpp>

namespace kiln::induced {

// Every backend factors complex matrices up to this order itself.
inline constexpr Index largest_leaf = 32;

template <class T>
struct CopyLower {
  Strided<const T, 3> from;
  Strided<T, 3> to;
  OtherTriangle other;

  KILN_FUNCTION void operator()(Index at, Index i, Index j) const {
    if (j <= i || other == OtherTriangle::zero)
      store(to(at, i, j), j <= i ? load(from(at, i, j)) : T{0});
  }
};

template <class T>
struct NoteFailure {
  CholeskyProblem<T> p;

  KILN_FUNCTION void operator()(Index at, Index /*i*/, Index /*j*/) const {
    if (!detail::skips(p, at))
      detail::note_failure(p.mixed.matrix(p.l, at), 0, p.info(p.mixed.index(at)));
  }
};

// In place. Each leaf writes its own `info`, which means nothing afterwards.
template <class Machine, class T>
void factor_halves(const Steps<Machine>& steps, const CholeskyProblem<T>& p) {
  const Index n = p.l.extent[1];
  if (n <= largest_leaf) return steps.call(p);
  // Large halves are whole leaves, and small ones whole vectors.
  const Index step = n > 4 * largest_leaf ? largest_leaf : 8;
  const Index middle = ceil_div(n / 2, step) * step;
  const auto on_diagonal = [&](Index first, Index order) {
    CholeskyProblem<T> part = p;
    part.a = part.l = block(p.l, first, first, order, order);
    return part;
  };
  const CholeskyProblem<T> top = on_diagonal(0, middle);
  const CholeskyProblem<T> bottom = on_diagonal(middle, n);
  const Strided<T, 3> below = block(p.l, middle, 0, n, middle);
  factor_halves(steps, top);
  const TrsmProblem<T> solve{top.l, below, Side::right, Triangle::lower, Transposition::conjugated};
  apply<TriangularKind::solve>(steps, detail::form_of(solve), Pivots::real);
  multiply(steps, lower_product<T>(below, below, bottom.l, -1, 1));
  factor_halves(steps, bottom);
}

template <class Machine, class T>
void factor_padded(Steps<Machine> steps, const CholeskyProblem<T>& p) {
  const Strided<T, 3> l = pad<T>(steps, {p.a, p.mixed, Shape::lower, p.shift, p.unshifted});
  const Strided<int, 3> info = steps.template take<int>({1, 1, l.extent[0]});
  factor_halves(steps, CholeskyProblem<T>{l, l, slice(slice(info, 0), 0)});
  const Shape written = p.other == OtherTriangle::zero ? Shape::square : Shape::lower;
  unpad(steps, l, {p.l, p.mixed, written, p.shift, p.unshifted});
}

template <class Machine, class T>
void factor_regular(const Steps<Machine>& steps, CholeskyProblem<T> p) {
  if (p.other == OtherTriangle::zero || !detail::coincide(p.a, p.l))
    steps.for_each("kiln::complex::copy", Entries::of(p.l), CopyLower<T>{p.a, p.l, p.other});
  p.a = p.l;
  p.other = OtherTriangle::keep;
  factor_halves(steps, p);
}

// Of a mixed batch, this leaves out the matrices that are leaves.
template <class Machine, class T>
void run(const Steps<Machine>& steps, const CholeskyProblem<T>& problem) {
  CholeskyProblem<T> p = detail::lower_form(problem);
  const Index n = detail::largest_of(p);
  const auto note_failures = [&](const CholeskyProblem<T>& group) {
    steps.for_each("kiln::complex::info", {detail::batch_of(group), 1, 1}, NoteFailure<T>{group});
  };
  if (!p.mixed) {
    return steps.for_each_group(
        p.l.extent[0], n * n * Index{sizeof(T)}, [&](Index first, Index count) {
          const CholeskyProblem<T> group = detail::part_of(p, first, count);
          detail::is_irregular(p) ? factor_padded(steps, group) : factor_regular(steps, group);
          note_failures(group);
        });
  }
  const MixedOrders all = p.mixed;
  for_each_padded_group<T>(steps, all, largest_leaf, 0, [&](const auto& own, const auto& group) {
    p.mixed = group;
    factor_padded(own, p);
    note_failures(p);
  });
}

}  // namespace kiln::induced
