#pragma once

#include <kiln/base/checker.hpp>
#include <kiln/base/types.hpp>

namespace kiln {

/// c = alpha·a·b + beta·c. Pass `transposed(b)` for a transposed operand.
template <class In, class Out>
struct GemmProblem {
  Strided<const In, 2> a;  ///< (m, k)
  Strided<const In, 2> b;  ///< (k, n)
  Strided<Out, 2> c;       ///< (m, n)
  detail::Accumulator<Out> alpha = 1;
  detail::Accumulator<Out> beta = 0;
};

namespace detail {

// cᵀ = bᵀ·aᵀ.
template <class In, class Out>
GemmProblem<In, Out> transposed_form(const GemmProblem<In, Out>& p) {
  return {transposed(p.b), transposed(p.a), transposed(p.c), p.alpha, p.beta};
}

// As in the BLAS, c is not read when beta is 0.
template <class Out, class Acc>
KILN_FUNCTION void store_scaled(Out& c, Acc product, Acc alpha, Acc beta) {
  c = convert<Out>(ieee::is_zero(beta) ? alpha * product
                                       : alpha * product + beta * convert<Acc>(c));
}

}  // namespace detail

namespace ops {

struct Gemm {
  static constexpr const char* portable_name = "kiln::portable::gemm";
  using Problems =
      List<GemmProblem<half, half>, GemmProblem<half, float>, GemmProblem<bfloat16, bfloat16>,
           GemmProblem<bfloat16, float>, GemmProblem<float, float>, GemmProblem<double, double>>;

  template <class In, class Out>
  static void check(const GemmProblem<In, Out>& p) {
    const detail::Checker c("kiln::gemm");
    c.require(p.a.extent[0] == p.c.extent[0] && p.b.extent[1] == p.c.extent[1] &&
                  p.a.extent[1] == p.b.extent[0],
              "op(a) is ", detail::extents(p.a), ", op(b) is ", detail::extents(p.b), " and c is ",
              detail::extents(p.c), "; they must be (m, k), (k, n) and (m, n)");
    c.input("a", p.a);
    c.input("b", p.b);
    c.output("c", p.c);
    c.apart("c", p.c, "op(a)", p.a);
    c.apart("c", p.c, "op(b)", p.b);
  }
};

}  // namespace ops
}  // namespace kiln
