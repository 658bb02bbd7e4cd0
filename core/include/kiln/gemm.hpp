#pragma once

#include <kiln/detail/letters.hpp>
#include <kiln/detail/views.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/ops/gemm/teams.hpp>

namespace kiln {
namespace detail {

template <class Exec, class Alpha, class A, class B, class Beta, class C>
auto gemm_problem(const char* trans_a, const char* trans_b, const Alpha& alpha, const A& a,
                  const B& b, const Beta& beta, const C& c) {
  static_assert(is_instance<Exec>, "kiln::gemm: exec must be an execution space instance");
  static_assert(rank_of<A> == 2 && rank_of<B> == 2 && rank_of<C> == 2,
                "kiln::gemm: a, b and c must be Views of rank 2");
  static_assert(is_readable<Exec, A> && is_readable<Exec, B>,
                "kiln::gemm: a and b must be accessible from exec");
  static_assert(is_writable<Exec, C>, "kiln::gemm: c must be non-const and accessible from exec");
  static_assert(std::is_same_v<Element<A>, Element<B>>,
                "kiln::gemm: a and b must hold the same type");
  static_assert(
      multiplies_into<Element<A>, Element<C>>,
      "kiln::gemm: a must hold half, bfloat16, float or double, and c that type, or float "
      "for a 16-bit a");
  const Checker checker("kiln::gemm");
  require_allocated(checker, "a", a);
  require_allocated(checker, "b", b);
  require_allocated(checker, "c", c);
  require_letter(checker, "trans_a", trans_a, transposition_letters);
  require_letter(checker, "trans_b", trans_b, transposition_letters);
  using Acc = Accumulator<Element<C>>;
  return GemmProblem<Element<A>, Element<C>>{apply_op(trans_a, strided<2>(a)),
                                             apply_op(trans_b, strided<2>(b)), strided<2>(c),
                                             convert<Acc>(alpha), convert<Acc>(beta)};
}

}  // namespace detail

/// c = alpha·op(a)·op(b) + beta·c, asynchronously on `exec`, with the arguments of
/// KokkosBlas::gemm. "N" takes an operand as it is; "T" and "C" transpose it. 16-bit operands
/// accumulate in float, and alpha and beta are applied in float. c is not read if beta is 0, nor a
/// and b if alpha is.
template <class Exec, class Alpha, class A, class B, class Beta, class C>
void gemm(const Exec& exec, const char* trans_a, const char* trans_b, const Alpha& alpha,
          const A& a, const B& b, const Beta& beta, const C& c, const Options& options = {}) {
  dispatch::dispatcher<ops::Gemm, Exec>().run(
      exec, detail::gemm_problem<Exec>(trans_a, trans_b, alpha, a, b, beta, c), options);
}

/// The kernel that `gemm` would run for these arguments.
template <class Exec, class Alpha, class A, class B, class Beta, class C>
Kernel gemm_kernel(const Exec& exec, const char* trans_a, const char* trans_b, const Alpha& alpha,
                   const A& a, const B& b, const Beta& beta, const C& c,
                   const Options& options = {}) {
  return dispatch::dispatcher<ops::Gemm, Exec>()
      .query(exec, detail::gemm_problem<Exec>(trans_a, trans_b, alpha, a, b, beta, c), options)
      .kernel;
}

/// The scratch memory that `gemm` would take for these arguments.
template <class Exec, class Alpha, class A, class B, class Beta, class C>
std::size_t gemm_workspace_bytes(const Exec& exec, const char* trans_a, const char* trans_b,
                                 const Alpha& alpha, const A& a, const B& b, const Beta& beta,
                                 const C& c, const Options& options = {}) {
  return dispatch::dispatcher<ops::Gemm, Exec>()
      .query(exec, detail::gemm_problem<Exec>(trans_a, trans_b, alpha, a, b, beta, c), options)
      .workspace_bytes;
}

}  // namespace kiln
