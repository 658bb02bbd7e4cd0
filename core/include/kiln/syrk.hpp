#pragma once

#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/ops/syrk/arguments.hpp>
#include <kiln/ops/syrk/teams.hpp>

namespace kiln {

/// c = alpha·op(a)·op(a)ᵀ + beta·c, asynchronously on `exec`, in the triangle of c that `uplo`
/// names, "L" or "U". The other is neither read nor written. `trans` "N" takes a as it is; "T"
/// transposes it, and so does "C" if it is real. c is not read if beta is 0, nor a if alpha is.
///
/// c is c(n, n) or c(batch, n, n). An a of rank 2 serves a whole batch.
template <class Exec, class Alpha, class A, class Beta, class C>
void syrk(const Exec& exec, const char* uplo, const char* trans, const Alpha& alpha, const A& a,
          const Beta& beta, const C& c, const Options& options = {}) {
  dispatch::run(exec,
                detail::syrk_problem<Symmetry::symmetric, Exec>(uplo, trans, alpha, a, beta, c,
                                                                detail::NotMixed<Exec>{}),
                options);
}

/// For c(batch.entries()), where op(a) is (batch.rows(), k).
template <class Exec, class Alpha, class A, class Beta, class C, class Space>
void syrk(const Exec& exec, const char* uplo, const char* trans, const Alpha& alpha, const A& a,
          const Beta& beta, const C& c, const MixedBatch<Space>& batch,
          const Options& options = {}) {
  dispatch::run(
      exec, detail::syrk_problem<Symmetry::symmetric, Exec>(uplo, trans, alpha, a, beta, c, batch),
      options);
}

/// The kernel that `syrk` would run for these arguments.
template <class Exec, class Alpha, class A, class Beta, class C>
Kernel syrk_kernel(const Exec& exec, const char* uplo, const char* trans, const Alpha& alpha,
                   const A& a, const Beta& beta, const C& c, const Options& options = {}) {
  return dispatch::query(exec,
                         detail::syrk_problem<Symmetry::symmetric, Exec>(
                             uplo, trans, alpha, a, beta, c, detail::NotMixed<Exec>{}),
                         options)
      .kernel;
}

template <class Exec, class Alpha, class A, class Beta, class C, class Space>
Kernel syrk_kernel(const Exec& exec, const char* uplo, const char* trans, const Alpha& alpha,
                   const A& a, const Beta& beta, const C& c, const MixedBatch<Space>& batch,
                   const Options& options = {}) {
  return dispatch::query(
             exec,
             detail::syrk_problem<Symmetry::symmetric, Exec>(uplo, trans, alpha, a, beta, c, batch),
             options)
      .kernel;
}

/// The scratch memory that `syrk` would take for these arguments.
template <class Exec, class Alpha, class A, class Beta, class C>
std::size_t syrk_workspace_bytes(const Exec& exec, const char* uplo, const char* trans,
                                 const Alpha& alpha, const A& a, const Beta& beta, const C& c,
                                 const Options& options = {}) {
  return dispatch::query(exec,
                         detail::syrk_problem<Symmetry::symmetric, Exec>(
                             uplo, trans, alpha, a, beta, c, detail::NotMixed<Exec>{}),
                         options)
      .workspace_bytes;
}

template <class Exec, class Alpha, class A, class Beta, class C, class Space>
std::size_t syrk_workspace_bytes(const Exec& exec, const char* uplo, const char* trans,
                                 const Alpha& alpha, const A& a, const Beta& beta, const C& c,
                                 const MixedBatch<Space>& batch, const Options& options = {}) {
  return dispatch::query(
             exec,
             detail::syrk_problem<Symmetry::symmetric, Exec>(uplo, trans, alpha, a, beta, c, batch),
             options)
      .workspace_bytes;
}

}  // namespace kiln
