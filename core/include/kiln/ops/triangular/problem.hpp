#pragma once

// trsm and trmm, which take the same arguments.

#include <kiln/ops/cholesky/problem.hpp>

namespace kiln {

/// Where a triangular matrix stands: to the left of b, or to its right.
enum class Side { left, right };

enum class Transposition {
  none,
  transposed,
  conjugated,  ///< Transposed and conjugated.
};

enum class Diagonal {
  stored,
  unit,  ///< Ones, whatever the matrix holds there.
};

enum class TriangularKind { solve, multiply };

template <TriangularKind Kind, class T>
struct TriangularProblem {
  Strided<const T, 3> a;  ///< (batch, n, n), or (1, 1, entries) if `mixed`
  Strided<T, 3> b;        ///< (batch, n, m), or (batch, m, n) on the right; a batch of 1 if `mixed`
  Side side = Side::left;
  Triangle triangle = Triangle::lower;
  Transposition transposition = Transposition::none;
  Diagonal diagonal = Diagonal::stored;
  T alpha{1};
  MixedOrders mixed{};
};

/// b ← alpha·op(a)⁻¹·b, or alpha·b·op(a)⁻¹.
template <class T>
using TrsmProblem = TriangularProblem<TriangularKind::solve, T>;

/// b ← alpha·op(a)·b, or alpha·b·op(a).
template <class T>
using TrmmProblem = TriangularProblem<TriangularKind::multiply, T>;

namespace detail {

// With its rows and its columns reversed, an upper triangle is a lower one.
template <class T>
KILN_FUNCTION Strided<T, 2> reversed(const Strided<T, 2>& matrix) {
  return transposed(upside_down(transposed(upside_down(matrix))));
}

// What kernels are given: b ← alpha·a⁻¹·b or alpha·a·b, with the side and the transposition folded
// into the strides.
template <class T>
struct LeftForm {
  TriangularKind kind;
  Strided<const T, 3> a;
  Strided<T, 3> b;
  bool upper, unit;
  T alpha;
  MixedOrders mixed;
  // Then b is laid out as a is and may be a itself. It is taken as the identity, and only its
  // triangle need be written.
  bool from_identity = false;
  bool conjugated = false;  // Whether a stands for its conjugate.

  KILN_FUNCTION bool solves() const { return kind == TriangularKind::solve; }
  KILN_FUNCTION Index batch() const { return mixed ? mixed.count : b.extent[0]; }
  KILN_FUNCTION Index order() const { return mixed ? mixed.largest : a.extent[1]; }
  KILN_FUNCTION Index order_of(Index at) const { return mixed ? mixed.members[at].order : order(); }
  KILN_FUNCTION Index columns() const { return from_identity ? order() : b.extent[2]; }
  bool is_empty() const { return batch() == 0 || order() == 0 || columns() == 0; }

  KILN_FUNCTION Strided<const T, 2> matrix(Index at) const { return mixed.matrix(a, at); }
  KILN_FUNCTION Strided<T, 2> sides(Index at) const {
    return from_identity ? mixed.matrix(b, at) : mixed.right_sides(b, at);
  }

  // The same two for a kernel that knows only lower triangles. Their strides may be negative.
  KILN_FUNCTION Strided<const T, 2> lower(Index at) const {
    return upper ? reversed(matrix(at)) : matrix(at);
  }
  KILN_FUNCTION Strided<T, 2> lower_sides(Index at) const {
    if (!upper) return sides(at);
    return from_identity ? reversed(sides(at)) : upside_down(sides(at));
  }
};

// b·A is the transpose of Aᵀ·bᵀ.
template <TriangularKind Kind, class T>
KILN_FUNCTION LeftForm<T> form_of(const TriangularProblem<Kind, T>& p) {
  const bool right = p.side == Side::right;
  const bool turns = right != (p.transposition != Transposition::none);
  return {Kind,
          turns ? transposed(p.a) : p.a,
          right ? transposed(p.b) : p.b,
          turns != (p.triangle == Triangle::upper),
          p.diagonal == Diagonal::unit,
          p.alpha,
          p.mixed,
          false,
          p.transposition == Transposition::conjugated};
}

}  // namespace detail

namespace ops {

template <TriangularKind Kind>
struct Triangular {
  static constexpr bool solves = Kind == TriangularKind::solve;
  static constexpr const char* name = solves ? "kiln::trsm" : "kiln::trmm";
  static constexpr const char* portable_name =
      solves ? "kiln::portable::trsm" : "kiln::portable::trmm";
  using Problems = List<TriangularProblem<Kind, float>, TriangularProblem<Kind, double>>;
  using ComplexProblems =
      List<TriangularProblem<Kind, complex<float>>, TriangularProblem<Kind, complex<double>>>;

  template <class T>
  static void check(const TriangularProblem<Kind, T>& p) {
    const detail::Checker c(name);
    detail::check_matrices(c, "a", p.a, p.mixed);
    c.require(p.b.extent[0] == p.a.extent[0], "a holds ", p.a.extent[0], " matrices but b holds ",
              p.b.extent[0]);
    const bool left = p.side == Side::left;
    const Index order = p.mixed ? p.mixed.rows : p.a.extent[1];
    c.require(p.b.extent[left ? 1 : 2] == order, "a has ", order, " rows but b has ",
              p.b.extent[left ? 1 : 2], left ? " rows" : " columns, and a is on its right");
    c.output("b", p.b);
    c.apart("b", p.b, "a", p.a);
  }
};

using Trsm = Triangular<TriangularKind::solve>;
using Trmm = Triangular<TriangularKind::multiply>;

}  // namespace ops
}  // namespace kiln
