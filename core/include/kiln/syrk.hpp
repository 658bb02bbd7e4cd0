#pragma once

#include <kiln/detail/letters.hpp>
#include <kiln/detail/views.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/mixed_batch.hpp>
#include <kiln/ops/syrk/teams.hpp>

namespace kiln {
namespace detail {

template <class Exec, class Alpha, class A, class Beta, class C, class Batch>
auto syrk_problem(const char* uplo, const char* trans, const Alpha& alpha, const A& a,
                  const Beta& beta, const C& c, const Batch& batch) {
  static_assert(is_instance<Exec>, "kiln::syrk: exec must be an execution space instance");
  static_assert(
      is_mixed_batch<Batch> ? rank_of<C> == 1 : rank_of<C> == 2 || rank_of<C> == 3,
      "kiln::syrk: c must be a View c(n, n) or c(batch, n, n), or c(entries) with a MixedBatch");
  static_assert(rank_of<A> == 2 || (rank_of<A> == 3 && rank_of<C> == 3),
                "kiln::syrk: a must be a View of rank 2, or of rank 3 as c is");
  static_assert(is_real<Element<A>>, "kiln::syrk: a must hold float or double");
  static_assert(std::is_same_v<Element<C>, Element<A>>, "kiln::syrk: c must hold the type of a");
  static_assert(is_readable<Exec, A> && is_readable<Exec, Batch>,
                "kiln::syrk: a and any MixedBatch must be accessible from exec");
  static_assert(is_writable<Exec, C>, "kiln::syrk: c must be non-const and accessible from exec");
  const Checker checker("kiln::syrk");
  require_letter(checker, "uplo", uplo, triangle_letters);
  require_letter(checker, "trans", trans, transposition_letters);
  require_allocated(checker, "a", a);
  require_allocated(checker, "c", c);
  using T = Element<A>;
  const auto results = strided<3>(c);
  return SyrkProblem<T>{apply_op(trans, for_batch(a, results.extent[0])),
                        results,
                        triangle_of(uplo),
                        convert<T>(alpha),
                        convert<T>(beta),
                        batch.orders()};
}

}  // namespace detail

/// c = alpha·op(a)·op(a)ᵀ + beta·c, asynchronously on `exec`, in the triangle of c that `uplo`
/// names, "L" or "U". The other is neither read nor written. `trans` "N" takes a as it is; "T" and
/// "C" transpose it. c is not read if beta is 0, nor a if alpha is.
///
/// c is c(n, n) or c(batch, n, n). An a of rank 2 serves a whole batch.
template <class Exec, class Alpha, class A, class Beta, class C>
void syrk(const Exec& exec, const char* uplo, const char* trans, const Alpha& alpha, const A& a,
          const Beta& beta, const C& c, const Options& options = {}) {
  dispatch::dispatcher<ops::Syrk, Exec>().run(
      exec, detail::syrk_problem<Exec>(uplo, trans, alpha, a, beta, c, detail::NotMixed<Exec>{}),
      options);
}

/// For c(batch.entries()), where op(a) is (batch.rows(), k).
template <class Exec, class Alpha, class A, class Beta, class C, class Space>
void syrk(const Exec& exec, const char* uplo, const char* trans, const Alpha& alpha, const A& a,
          const Beta& beta, const C& c, const MixedBatch<Space>& batch,
          const Options& options = {}) {
  dispatch::dispatcher<ops::Syrk, Exec>().run(
      exec, detail::syrk_problem<Exec>(uplo, trans, alpha, a, beta, c, batch), options);
}

/// The kernel that `syrk` would run for these arguments.
template <class Exec, class Alpha, class A, class Beta, class C>
Kernel syrk_kernel(const Exec& exec, const char* uplo, const char* trans, const Alpha& alpha,
                   const A& a, const Beta& beta, const C& c, const Options& options = {}) {
  return dispatch::dispatcher<ops::Syrk, Exec>()
      .query(exec,
             detail::syrk_problem<Exec>(uplo, trans, alpha, a, beta, c, detail::NotMixed<Exec>{}),
             options)
      .kernel;
}

template <class Exec, class Alpha, class A, class Beta, class C, class Space>
Kernel syrk_kernel(const Exec& exec, const char* uplo, const char* trans, const Alpha& alpha,
                   const A& a, const Beta& beta, const C& c, const MixedBatch<Space>& batch,
                   const Options& options = {}) {
  return dispatch::dispatcher<ops::Syrk, Exec>()
      .query(exec, detail::syrk_problem<Exec>(uplo, trans, alpha, a, beta, c, batch), options)
      .kernel;
}

/// The scratch memory that `syrk` would take for these arguments.
template <class Exec, class Alpha, class A, class Beta, class C>
std::size_t syrk_workspace_bytes(const Exec& exec, const char* uplo, const char* trans,
                                 const Alpha& alpha, const A& a, const Beta& beta, const C& c,
                                 const Options& options = {}) {
  return dispatch::dispatcher<ops::Syrk, Exec>()
      .query(exec,
             detail::syrk_problem<Exec>(uplo, trans, alpha, a, beta, c, detail::NotMixed<Exec>{}),
             options)
      .workspace_bytes;
}

template <class Exec, class Alpha, class A, class Beta, class C, class Space>
std::size_t syrk_workspace_bytes(const Exec& exec, const char* uplo, const char* trans,
                                 const Alpha& alpha, const A& a, const Beta& beta, const C& c,
                                 const MixedBatch<Space>& batch, const Options& options = {}) {
  return dispatch::dispatcher<ops::Syrk, Exec>()
      .query(exec, detail::syrk_problem<Exec>(uplo, trans, alpha, a, beta, c, batch), options)
      .workspace_bytes;
}

}  // namespace kiln
