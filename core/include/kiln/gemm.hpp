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
  static_assert(rank_of<C> == 2 || rank_of<C> == 3,
                "kiln::gemm: c must be a View of rank 2, or of rank 3 for a batch");
  static_assert(
      (rank_of<A> == 2 || rank_of<A> == rank_of<C>)&&(rank_of<B> == 2 || rank_of<B> == rank_of<C>),
      "kiln::gemm: a and b must be Views of rank 2, or of the rank of c");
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
  const Index batch = strided<3>(c).extent[0];
  const BatchedGemmProblem<Element<A>, Element<C>> p{
      apply_op(trans_a, for_batch(a, batch)), apply_op(trans_b, for_batch(b, batch)), strided<3>(c),
      convert<Acc>(alpha), convert<Acc>(beta)};
  if constexpr (rank_of<C> == 3) {
    return p;
  } else {
    return p.matrix(0);
  }
}

}  // namespace detail

/// c = alpha·op(a)·op(b) + beta·c, asynchronously on `exec`, with the arguments of
/// KokkosBlas::gemm. "N" takes an operand as it is; "T" and "C" transpose it. 16-bit operands
/// accumulate in float, and alpha and beta are applied in float. c is not read if beta is 0, nor a
/// and b if alpha is. With c(batch, m, n), an operand of rank 2 serves the whole batch.
template <class Exec, class Alpha, class A, class B, class Beta, class C>
void gemm(const Exec& exec, const char* trans_a, const char* trans_b, const Alpha& alpha,
          const A& a, const B& b, const Beta& beta, const C& c, const Options& options = {}) {
  dispatch::run(exec, detail::gemm_problem<Exec>(trans_a, trans_b, alpha, a, b, beta, c), options);
}

/// The kernel that `gemm` would run for these arguments.
template <class Exec, class Alpha, class A, class B, class Beta, class C>
Kernel gemm_kernel(const Exec& exec, const char* trans_a, const char* trans_b, const Alpha& alpha,
                   const A& a, const B& b, const Beta& beta, const C& c,
                   const Options& options = {}) {
  return dispatch::query(exec, detail::gemm_problem<Exec>(trans_a, trans_b, alpha, a, b, beta, c),
                         options)
      .kernel;
}

/// The scratch memory that `gemm` would take for these arguments.
template <class Exec, class Alpha, class A, class B, class Beta, class C>
std::size_t gemm_workspace_bytes(const Exec& exec, const char* trans_a, const char* trans_b,
                                 const Alpha& alpha, const A& a, const B& b, const Beta& beta,
                                 const C& c, const Options& options = {}) {
  return dispatch::query(exec, detail::gemm_problem<Exec>(trans_a, trans_b, alpha, a, b, beta, c),
                         options)
      .workspace_bytes;
}

}  // namespace kiln
