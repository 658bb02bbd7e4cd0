#pragma once

// A⁻¹ = V·Vᴴ for V = L⁻ᴴ, in LAPACK's two steps (trtri and lauum). V solves Lᴴ·V = I. Solving
// L·Vᴴ = I instead would bound ‖I − A·X‖ only with a further factor of L's condition (Du Croz and
// Higham, IMA J. Numer. Anal. 12, 1992).

#include <kiln/ops/syrk/problem.hpp>

namespace kiln {

/// inverse = (L·Lᴴ)⁻¹, in both triangles.
template <class T>
struct CholeskyInverseProblem {
  Strided<const T, 3> l;  ///< (batch, n, n), or (1, 1, entries) if `mixed`
  Strided<T, 3> inverse;  ///< May be l itself.
  Triangle triangle = Triangle::lower;
  MixedOrders mixed{};
};

namespace detail {

// The two steps. `v` has the extents of the inverse, or of its transpose.

template <class T>
LeftForm<T> trtri_form(const CholeskyInverseProblem<T>& p, const Strided<T, 3>& v) {
  const auto upper = p.triangle == Triangle::upper ? p.l : transposed(p.l);
  return {TriangularKind::solve, upper, v, true, false, 1, p.mixed, true};
}

template <class T>
RankKForm<T> lauum_form(const CholeskyInverseProblem<T>& p, const Strided<T, 3>& v) {
  return {v, p.inverse, 1, 0, p.mixed, true};
}

}  // namespace detail

namespace ops {

struct Inverse {
  static constexpr const char* portable_name = "kiln::portable::cholesky_inverse";
  using Problems = Each<CholeskyInverseProblem, Reals>;
  using ComplexProblems = Each<CholeskyInverseProblem, Complexes>;

  template <class T>
  static void check(const CholeskyInverseProblem<T>& p) {
    const detail::Checker c("kiln::cholesky_inverse");
    detail::check_matrices(c, "l", p.l, p.mixed);
    c.require(std::equal(p.l.extent, p.l.extent + 3, p.inverse.extent), "(batch, n, n) is ",
              detail::extents(p.l), " for l but ", detail::extents(p.inverse), " for inverse");
    c.output("inverse", p.inverse);
    c.same_or_apart("inverse", p.inverse, "l", p.l);
  }
};

}  // namespace ops
}  // namespace kiln
