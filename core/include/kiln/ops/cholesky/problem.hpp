#pragma once

#include <kiln/base/checker.hpp>
#include <kiln/base/mixed_orders.hpp>
#include <kiln/base/types.hpp>

namespace kiln {

/// lower: A = L·Lᴴ. upper: A = Uᴴ·U.
enum class Triangle { lower, upper };

/// What happens to the triangle of the output that does not hold the factor.
enum class OtherTriangle { keep, zero };

enum class Accuracy {
  full,    ///< That of LAPACK in the matrix's own type.
  fast,    ///< Lets a float factorisation round its products' operands to 11 bits.
  native,  ///< As `full`, and a double factorisation never multiplies in integers.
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
  /// Optional: matrix m is taken as a(m) + shift(m)·I.
  Strided<const detail::Real<T>, 1> shift{};
  Unshifted unshifted = Unshifted::factor;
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
KILN_FUNCTION Real<T> shift_at(const CholeskyProblem<T>& p, Index at) {
  return p.shift.data == nullptr ? Real<T>{0} : p.shift(p.mixed.index(at));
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

// Uᵀ is the L of Aᵀ, so kernels need to know the lower triangle only.
template <class T>
CholeskyProblem<T> lower_form(CholeskyProblem<T> p) {
  if (p.triangle == Triangle::lower) return p;
  p.a = transposed(p.a);
  p.l = transposed(p.l);
  p.triangle = Triangle::lower;
  return p;
}

// Notes the first bad pivot of a factored diagonal block, which has `before` columns before it.
template <class T>
KILN_FUNCTION void note_failure(const Strided<T, 2>& l, int before, int& info) {
  // A failure spreads to every later pivot, so the last one tells whether there was any.
  int failed = 0;
  for (auto j = static_cast<int>(l.extent[0]);
       j > 0 && !ieee::is_positive(real_part(l(j - 1, j - 1))); --j)
    failed = before + j;
  if (before == 0 || (failed != 0 && info == 0)) info = failed;
}

template <class T>
void check_matrices(const Checker& c, const char* name, const Strided<T, 3>& matrices,
                    const MixedOrders& mixed) {
  const Index* e = matrices.extent;
  if (mixed) {
    c.require(e[0] == 1 && e[1] == 1 && e[2] == mixed.entries, name, " has ", matrices.size(),
              " entries but must be a vector of the mixed batch's ", mixed.entries);
  } else {
    c.require(e[1] == e[2], name, " is ", e[1], " x ", e[2], ", which is not square");
  }
  c.input(name, matrices);
}

}  // namespace detail

namespace ops {

struct Cholesky {
  static constexpr const char* portable_name = "kiln::portable::cholesky";
  using Problems = Each<CholeskyProblem, Reals>;
  using ComplexProblems = Each<CholeskyProblem, Complexes>;

  template <class T>
  static void check(const CholeskyProblem<T>& p) {
    const detail::Checker c("kiln::cholesky");
    detail::check_matrices(c, "a", p.a, p.mixed);
    c.require(std::equal(p.a.extent, p.a.extent + 3, p.l.extent), "(batch, n, n) is ",
              detail::extents(p.a), " for a but ", detail::extents(p.l), " for l");
    const Index batch = detail::batch_of(p);
    c.require(p.info.size() == batch, "a holds ", batch, " matrices but info has ", p.info.size(),
              " entries");
    c.output(detail::coincide(p.l, p.a) ? "a" : "l", p.l);
    c.output("info", p.info);
    c.same_or_apart("l", p.l, "a", p.a);
    c.apart("info", p.info, "a", p.a);
    c.apart("info", p.info, "l", p.l);
    if (p.shift.data == nullptr && p.shift.size() == 0 && p.unshifted == Unshifted::factor) return;
    c.require(p.shift.size() == batch, "a holds ", batch, " matrices but shift has ",
              p.shift.size(), " entries");
    c.input("shift", p.shift);
    c.apart("l", p.l, "shift", p.shift);
    c.apart("info", p.info, "shift", p.shift);
  }
};

}  // namespace ops
}  // namespace kiln
