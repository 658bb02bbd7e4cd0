#pragma once

// From the arguments of syrk and herk to their problem.

#include <kiln/detail/letters.hpp>
#include <kiln/detail/views.hpp>
#include <kiln/mixed_batch.hpp>

namespace kiln::detail {

template <Symmetry Kind, class Exec, class Alpha, class A, class Beta, class C, class Batch>
auto syrk_problem(const char* uplo, const char* trans, const Alpha& alpha, const A& a,
                  const Beta& beta, const C& c, const Batch& batch) {
  static_assert(is_instance<Exec>, "kiln::syrk or herk: exec must be an execution space instance");
  static_assert(is_mixed_batch<Batch> ? rank_of<C> == 1 : rank_of<C> == 2 || rank_of<C> == 3,
                "kiln::syrk or herk: c must be a View c(n, n) or c(batch, n, n), or c(entries) "
                "with a MixedBatch");
  static_assert(rank_of<A> == 2 || (rank_of<A> == 3 && rank_of<C> == 3),
                "kiln::syrk or herk: a must be a View of rank 2, or of rank 3 as c is");
  static_assert(is_real_or_complex<Element<A>>,
                "kiln::syrk or herk: a must hold float or double, real or complex");
  static_assert(std::is_same_v<Element<C>, Element<A>>,
                "kiln::syrk or herk: c must hold the type of a");
  static_assert(is_readable<Exec, A> && is_readable<Exec, Batch>,
                "kiln::syrk or herk: a and any MixedBatch must be accessible from exec");
  static_assert(is_writable<Exec, C>,
                "kiln::syrk or herk: c must be non-const and accessible from exec");
  constexpr bool hermitian = Kind == Symmetry::hermitian;
  static_assert(!hermitian || !(has_parts<Alpha> || has_parts<Beta>),
                "kiln::herk: alpha and beta must be real");
  using T = Element<A>;
  const Checker checker(name_of(Kind));
  require_letter(checker, "uplo", uplo, triangle_letters);
  require_letter(checker, "trans", trans, rank_k_letters<T>(Kind));
  require_allocated(checker, "a", a);
  require_allocated(checker, "c", c);
  const auto results = strided<3>(c);
  return with_op(trans, SyrkProblem<T>{for_batch(a, results.extent[0]), results, triangle_of(uplo),
                                       convert<T>(alpha), convert<T>(beta), batch.orders(), Kind});
}

}  // namespace kiln::detail
