#pragma once

#include <kiln/base/checker.hpp>
#include <kiln/base/types.hpp>

namespace kiln {

/// Which operands of a complex product stand for their conjugates.
struct Conjugated {
  bool a = false;
  bool b = false;
};

/// c = alpha·a·b + beta·c. Pass `transposed(b)` for a transposed operand.
template <class In, class Out>
struct GemmProblem {
  Strided<const In, 2> a;  ///< (m, k)
  Strided<const In, 2> b;  ///< (k, n)
  Strided<Out, 2> c;       ///< (m, n)
  detail::Accumulator<Out> alpha = 1;
  detail::Accumulator<Out> beta = 0;
  Conjugated conjugated{};
};

/// The same for each matrix of a batch. An operand whose first stride is 0 serves them all.
template <class In, class Out>
struct BatchedGemmProblem {
  Strided<const In, 3> a;  ///< (batch, m, k)
  Strided<const In, 3> b;  ///< (batch, k, n)
  Strided<Out, 3> c;       ///< (batch, m, n)
  detail::Accumulator<Out> alpha = 1;
  detail::Accumulator<Out> beta = 0;
  Conjugated conjugated{};

  KILN_FUNCTION Index batch() const { return c.extent[0]; }
  KILN_FUNCTION Index m() const { return c.extent[1]; }
  KILN_FUNCTION Index n() const { return c.extent[2]; }
  KILN_FUNCTION Index k() const { return a.extent[2]; }

  KILN_FUNCTION GemmProblem<In, Out> matrix(Index at) const {
    return {slice(a, at), slice(b, at), slice(c, at), alpha, beta, conjugated};
  }
};

namespace detail {

// cᵀ = bᵀ·aᵀ.
template <class Problem>
Problem transposed_form(const Problem& p) {
  return {transposed(p.b), transposed(p.a), transposed(p.c),
          p.alpha,         p.beta,          {p.conjugated.b, p.conjugated.a}};
}

template <class In, class Out>
BatchedGemmProblem<In, Out> as_batch(const GemmProblem<In, Out>& p) {
  return {batch_of_one(p.a), batch_of_one(p.b), batch_of_one(p.c), p.alpha, p.beta, p.conjugated};
}
template <class In, class Out>
BatchedGemmProblem<In, Out> as_batch(const BatchedGemmProblem<In, Out>& p) {
  return p;
}

// As in the BLAS, a and b are then not read, and even an infinite alpha changes nothing.
template <class In, class Out>
bool adds_nothing(const BatchedGemmProblem<In, Out>& p) {
  return p.k() == 0 || ieee::is_zero(p.alpha);
}

template <class Problem>
void check_gemm_memory(const Checker& c, const Problem& p) {
  c.input("a", p.a);
  c.input("b", p.b);
  c.output("c", p.c);
  c.apart("c", p.c, "op(a)", p.a);
  c.apart("c", p.c, "op(b)", p.b);
}

// As in the BLAS, c is not read when beta is 0.
template <class Out, class Acc>
KILN_FUNCTION void store_scaled(Out& c, Acc product, Acc alpha, Acc beta) {
  c = convert<Out>(ieee::is_zero(beta) ? alpha * product
                                       : alpha * product + beta * convert<Acc>(c));
}

template <class T>
KILN_FUNCTION void store_scaled(complex<T>& c, complex<T> product, complex<T> alpha,
                                complex<T> beta) {
  const complex<T> scaled = ieee::multiply(alpha, product);
  c = ieee::is_zero(beta) ? scaled : scaled + ieee::multiply(beta, c);
}

}  // namespace detail

namespace ops {

template <template <class, class> class Problem>
using GemmsOf = List<Problem<half, half>, Problem<half, float>, Problem<bfloat16, bfloat16>,
                     Problem<bfloat16, float>, Problem<float, float>, Problem<double, double>>;
template <template <class, class> class Problem>
using ComplexGemmsOf =
    List<Problem<complex<float>, complex<float>>, Problem<complex<double>, complex<double>>>;

struct Gemm {
  static constexpr const char* portable_name = "kiln::portable::gemm";
  using Problems = GemmsOf<GemmProblem>;
  using ComplexProblems = ComplexGemmsOf<GemmProblem>;

  template <class In, class Out>
  static void check(const GemmProblem<In, Out>& p) {
    const detail::Checker c("kiln::gemm");
    c.require(p.a.extent[0] == p.c.extent[0] && p.b.extent[1] == p.c.extent[1] &&
                  p.a.extent[1] == p.b.extent[0],
              "op(a) is ", detail::extents(p.a), ", op(b) is ", detail::extents(p.b), " and c is ",
              detail::extents(p.c), "; they must be (m, k), (k, n) and (m, n)");
    detail::check_gemm_memory(c, p);
  }
};

struct BatchedGemm {
  static constexpr const char* portable_name = "kiln::portable::batched_gemm";
  using Problems = GemmsOf<BatchedGemmProblem>;
  using ComplexProblems = ComplexGemmsOf<BatchedGemmProblem>;

  template <class In, class Out>
  static void check(const BatchedGemmProblem<In, Out>& p) {
    const detail::Checker c("kiln::gemm");
    c.require(p.a.extent[0] == p.batch() && p.b.extent[0] == p.batch() && p.a.extent[1] == p.m() &&
                  p.b.extent[2] == p.n() && p.b.extent[1] == p.k(),
              "op(a) is ", detail::extents(p.a), ", op(b) is ", detail::extents(p.b), " and c is ",
              detail::extents(p.c),
              "; they must be (batch, m, k), (batch, k, n) and (batch, m, n)");
    detail::check_gemm_memory(c, p);
  }
};

}  // namespace ops
}  // namespace kiln
