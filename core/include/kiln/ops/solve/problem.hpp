#pragma once

#include <kiln/ops/triangular/problem.hpp>

namespace kiln {

/// Which of a solve's triangular solves (trsm) run: b ← L⁻¹·b, b ← L⁻ᴴ·b, or one after the other.
enum class Sweeps { both, forward, backward };

/// b ← (L·Lᴴ)⁻¹·b.
template <class T>
struct CholeskySolveProblem {
  Strided<const T, 3> l;  ///< (batch, n, n), or (1, 1, entries) if `mixed`
  Strided<T, 3> b;        ///< (batch, n, columns), or (1, rows, columns)
  Triangle triangle = Triangle::lower;
  MixedOrders mixed{};
  Sweeps sweeps = Sweeps::both;
};

namespace detail {

template <class T>
CholeskySolveProblem<T> lower_form(const CholeskySolveProblem<T>& p) {
  static_assert(!is_complex<T>);
  if (p.triangle == Triangle::lower) return p;
  return {transposed(p.l), p.b, Triangle::lower, p.mixed, p.sweeps};
}

template <class T>
bool has_sweep(const CholeskySolveProblem<T>& p, Sweeps way) {
  return p.sweeps == Sweeps::both || p.sweeps == way;
}

// The trsm that is the forward sweep, or the backward one.
template <class T>
TrsmProblem<T> trsm_of(const CholeskySolveProblem<T>& p, Sweeps way) {
  const bool turns = (way == Sweeps::backward) == (p.triangle == Triangle::lower);
  const Transposition transposition = turns ? Transposition::conjugated : Transposition::none;
  return {p.l, p.b, Side::left, p.triangle, transposition, Diagonal::stored, 1, p.mixed};
}

}  // namespace detail

namespace ops {

struct Solve {
  static constexpr const char* portable_name = "kiln::portable::cholesky_solve";
  using Problems = Each<CholeskySolveProblem, Reals>;
  using ComplexProblems = Each<CholeskySolveProblem, Complexes>;

  template <class T>
  static void check(const CholeskySolveProblem<T>& p) {
    const detail::Checker c("kiln::cholesky_solve");
    detail::check_matrices(c, "l", p.l, p.mixed);
    c.require(p.b.extent[0] == p.l.extent[0], "l holds ", p.l.extent[0], " matrices but b holds ",
              p.b.extent[0]);
    const Index rows = p.mixed ? p.mixed.rows : p.l.extent[1];
    c.require(p.b.extent[1] == rows, "l has ", rows, " rows but b has ", p.b.extent[1]);
    c.output("b", p.b);
    c.apart("b", p.b, "l", p.l);
  }
};

}  // namespace ops
}  // namespace kiln
