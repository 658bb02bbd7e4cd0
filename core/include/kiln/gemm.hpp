#pragma once

#include <kiln/detail/letters.hpp>
#include <kiln/detail/views.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/nvfp4.hpp>
#include <kiln/ops/gemm/teams.hpp>
#include <kiln/ops/nvfp4_gemm/teams.hpp>

namespace kiln {
namespace detail {

template <class Exec, class Alpha, class A, class B, class Beta, class C>
auto dense_gemm_problem(const Checker& checker, const char* trans_a, const char* trans_b,
                        const Alpha& alpha, const A& a, const B& b, const Beta& beta, const C& c) {
  static_assert(rank_of<C> == 2 || rank_of<C> == 3,
                "kiln::gemm: c must be a View of rank 2, or of rank 3 for a batch");
  static_assert(
      (rank_of<A> == 2 || rank_of<A> == rank_of<C>)&&(rank_of<B> == 2 || rank_of<B> == rank_of<C>),
      "kiln::gemm: a and b must be Views of rank 2, or of the rank of c");
  static_assert(is_readable<Exec, A> && is_readable<Exec, B>,
                "kiln::gemm: a and b must be accessible from exec");
  static_assert(std::is_same_v<Element<A>, Element<B>>,
                "kiln::gemm: a and b must hold the same type");
  static_assert(multiplies_into<Element<A>, Element<C>>,
                "kiln::gemm: a must hold half, bfloat16, float, double or complex numbers, and c "
                "that type, or float for a 16-bit a");
  require_allocated(checker, "a", a);
  require_allocated(checker, "b", b);
  using Acc = Accumulator<Element<C>>;
  const Index batch = strided<3>(c).extent[0];
  const BatchedGemmProblem<Element<A>, Element<C>> p{
      apply_op(trans_a, for_batch(a, batch)),
      apply_op(trans_b, for_batch(b, batch)),
      strided<3>(c),
      convert<Acc>(alpha),
      convert<Acc>(beta),
      {starts_with(trans_a, 'C'), starts_with(trans_b, 'C')}};
  if constexpr (rank_of<C> == 3) {
    return p;
  } else {
    return p.matrix(0);
  }
}

template <class Exec, class A, class B, class C>
auto nvfp4_gemm_problem(const Checker& checker, const char* trans_a, const char* trans_b,
                        float alpha, const A& a, const B& b, float beta, const C& c) {
  static_assert(rank_of<decltype(b.values)> == 2 && rank_of<C> == 2,
                "kiln::gemm: with NVFP4 weights, b.values and c must be Views of rank 2");
  static_assert(is_gemv_number<Element<C>>,
                "kiln::gemm: with NVFP4 weights, c must hold half, bfloat16 or float");
  checker.require(!starts_with(trans_b, 'N'), "trans_b is \"", trans_b,
                  R"("; NVFP4 weights are stored as (n, k), so it must be "T")");
  const auto w = nvfp4_array<const std::uint8_t, Exec>(checker, names_of_b, b);
  if constexpr (is_nvfp4<A>) {
    static_assert(rank_of<decltype(a.values)> == 2,
                  "kiln::gemm: an NVFP4 a must have values of rank 2");
    checker.require(starts_with(trans_a, 'N'), "trans_a is \"", trans_a,
                    R"("; NVFP4 activations are stored as (tokens, k), so it must be "N")");
    return Nvfp4GemmProblem<Nvfp4Activations, Element<C>>{
        nvfp4_array<const std::uint8_t, Exec>(checker, names_of_a, a), w, strided<2>(c), alpha,
        beta};
  } else {
    static_assert(rank_of<A> == 2 && is_16_bit<Element<A>> && is_readable<Exec, A>,
                  "kiln::gemm: with NVFP4 weights, a must be kiln::Nvfp4{values, scales}, or a "
                  "View of rank 2 that holds half or bfloat16 and is accessible from exec");
    require_allocated(checker, "a", a);
    return Nvfp4GemmProblem<Element<A>, Element<C>>{apply_op(trans_a, strided<2>(a)), w,
                                                    strided<2>(c), alpha, beta};
  }
}

template <class Exec, class Alpha, class A, class B, class Beta, class C>
auto gemm_problem(const char* trans_a, const char* trans_b, const Alpha& alpha, const A& a,
                  const B& b, const Beta& beta, const C& c) {
  static_assert(is_instance<Exec>, "kiln::gemm: exec must be an execution space instance");
  static_assert(is_writable<Exec, C>, "kiln::gemm: c must be non-const and accessible from exec");
  static_assert(is_nvfp4<B> || !is_nvfp4<A>,
                "kiln::gemm: a may be NVFP4 only if b is, so pass the weights as b, transposed");
  const Checker checker("kiln::gemm");
  require_allocated(checker, "c", c);
  require_letter(checker, "trans_a", trans_a, transposition_letters);
  require_letter(checker, "trans_b", trans_b, transposition_letters);
  if constexpr (is_nvfp4<B>) {
    return nvfp4_gemm_problem<Exec>(checker, trans_a, trans_b, convert<float>(alpha), a, b,
                                    convert<float>(beta), c);
  } else {
    return dense_gemm_problem<Exec>(checker, trans_a, trans_b, alpha, a, b, beta, c);
  }
}

}  // namespace detail

/// c = alpha·op(a)·op(b) + beta·c, asynchronously on `exec`, with the arguments of
/// KokkosBlas::gemm. "N" takes an operand as it is; "T" transposes it, and "C" conjugates it too.
/// 16-bit operands accumulate in float, and alpha and beta are applied in float. c is not read if
/// beta is 0, nor a and b if alpha is. With c(batch, m, n), an operand of rank 2 serves the whole
/// batch. b may be `Nvfp4` weights (n, k), with "T"; a then holds half or bfloat16, or is `Nvfp4`
/// too.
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
