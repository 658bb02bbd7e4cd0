#pragma once

// What a factorisation, a solve and a log-determinant compute, free of Kokkos.

#include <kiln/base/ieee.hpp>
#include <kiln/base/mixed_orders.hpp>

namespace kiln {

/// lower: A = L·Lᵀ. upper: A = Uᵀ·U.
enum class Triangle { lower, upper };

/// What happens to the triangle of the output that does not hold the factor.
enum class OtherTriangle { keep, zero };

enum class Accuracy {
  full,  ///< That of LAPACK in the matrix's own type.
  fast,  ///< Lets a float factorisation round its products' operands to 11 bits.
};

/// What happens to a matrix whose shift is 0.
enum class Unshifted {
  factor,
  skip,  ///< Neither it, nor its factor, nor its `info` is read or written.
};

template <class T>
struct CholeskyProblem {
  Strided<const T, 3> a;  ///< (batch, n, n), or (1, 1, entries) if `mixed`
  Strided<T, 3> l;        ///< May be a itself.
  Strided<int, 1> info;
  Triangle triangle = Triangle::lower;
  OtherTriangle other = OtherTriangle::keep;
  Accuracy accuracy = Accuracy::full;
  Strided<const T, 1> shift{};  ///< Optional: matrix m is taken as a(m) + shift(m)·I.
  Unshifted unshifted = Unshifted::factor;
  MixedOrders mixed{};
};

/// Which of a solve's substitutions run: b ← L⁻¹·b, b ← L⁻ᵀ·b, or one after the other.
enum class Sweeps { both, forward, backward };

/// b ← (L·Lᵀ)⁻¹·b.
template <class T>
struct CholeskySolveProblem {
  Strided<const T, 3> l;  ///< (batch, n, n), or (1, 1, entries) if `mixed`
  Strided<T, 3> b;        ///< (batch, n, columns), or (1, rows, columns)
  Triangle triangle = Triangle::lower;
  MixedOrders mixed{};
  Sweeps sweeps = Sweeps::both;
};

template <class T>
struct CholeskyLogdetProblem {
  Strided<const T, 3> l;  ///< (batch, n, n), or (1, 1, entries) if `mixed`
  Strided<T, 1> logdet;
  MixedOrders mixed{};
};

namespace detail {

// Kernels number the matrices of a mixed batch from the largest down. These take that number.

template <class Problem>
KILN_FUNCTION Index batch_of(const Problem& p) {
  return p.mixed ? p.mixed.count : p.l.extent[0];
}

template <class Problem>
KILN_FUNCTION Index largest_of(const Problem& p) {
  return p.mixed ? p.mixed.largest : p.l.extent[1];
}

template <class T>
KILN_FUNCTION T shift_at(const CholeskyProblem<T>& p, Index at) {
  return p.shift.data == nullptr ? T{0} : p.shift(p.mixed.index(at));
}

template <class T>
KILN_FUNCTION bool skips(const CholeskyProblem<T>& p, Index at) {
  return p.unshifted == Unshifted::skip && ieee::is_zero(shift_at(p, at));
}

// Whether neighbouring matrices may need different work.
template <class T>
KILN_FUNCTION bool is_irregular(const CholeskyProblem<T>& p) {
  return p.mixed || p.unshifted == Unshifted::skip;
}

// Up to `count` matrices from `first` on. Of a mixed batch, this cuts only `info` and `shift`.
template <class T>
KILN_FUNCTION CholeskyProblem<T> part_of(CholeskyProblem<T> p, Index first, Index count) {
  if (!p.mixed) {
    p.a = segment(p.a, first, count);
    p.l = segment(p.l, first, count);
  }
  p.info = segment(p.info, first, count);
  if (p.shift.data != nullptr) p.shift = segment(p.shift, first, count);
  return p;
}

// One matrix, as a batch that is not mixed.
template <class T>
KILN_FUNCTION CholeskyProblem<T> one_of(const CholeskyProblem<T>& all, Index at) {
  CholeskyProblem<T> p = part_of(all, all.mixed.index(at), 1);
  p.a = batch_of_one(all.mixed.matrix(all.a, at));
  p.l = batch_of_one(all.mixed.matrix(all.l, at));
  p.mixed = {};
  return p;
}

// Uᵀ is L, so kernels need to know the lower triangle only.
template <class T>
CholeskyProblem<T> lower_form(CholeskyProblem<T> p) {
  if (p.triangle == Triangle::lower) return p;
  p.a = transposed(p.a);
  p.l = transposed(p.l);
  p.triangle = Triangle::lower;
  return p;
}

template <class T>
CholeskySolveProblem<T> lower_form(const CholeskySolveProblem<T>& p) {
  if (p.triangle == Triangle::lower) return p;
  return {transposed(p.l), p.b, Triangle::lower, p.mixed, p.sweeps};
}

// Lᵀ with its rows and columns reversed is a lower triangle again. So forward substitution with it,
// on `upside_down(b)`, is back substitution with Lᵀ.
template <class T>
KILN_FUNCTION Strided<T, 2> backward_form(const Strided<T, 2>& l) {
  return upside_down(transposed(upside_down(l)));
}

}  // namespace detail
}  // namespace kiln
