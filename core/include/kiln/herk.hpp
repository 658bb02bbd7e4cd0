#pragma once

#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/ops/syrk/arguments.hpp>
#include <kiln/ops/syrk/teams.hpp>

namespace kiln {

/// As `syrk`, but c = alpha·op(a)·op(a)ᴴ + beta·c for real alpha and beta. `trans` "N" takes a as
/// it is, and "C" takes aᴴ; so does "T" if a is real. The imaginary part of c's diagonal is
/// ignored, and becomes 0.
template <class Exec, class Alpha, class A, class Beta, class C>
void herk(const Exec& exec, const char* uplo, const char* trans, const Alpha& alpha, const A& a,
          const Beta& beta, const C& c, const Options& options = {}) {
  dispatch::run(exec,
                detail::syrk_problem<Symmetry::hermitian, Exec>(uplo, trans, alpha, a, beta, c,
                                                                detail::NotMixed<Exec>{}),
                options);
}

/// For c(batch.entries()), where op(a) is (batch.rows(), k).
template <class Exec, class Alpha, class A, class Beta, class C, class Space>
void herk(const Exec& exec, const char* uplo, const char* trans, const Alpha& alpha, const A& a,
          const Beta& beta, const C& c, const MixedBatch<Space>& batch,
          const Options& options = {}) {
  dispatch::run(
      exec, detail::syrk_problem<Symmetry::hermitian, Exec>(uplo, trans, alpha, a, beta, c, batch),
      options);
}

/// The kernel that `herk` would run for these arguments.
template <class Exec, class Alpha, class A, class Beta, class C>
Kernel herk_kernel(const Exec& exec, const char* uplo, const char* trans, const Alpha& alpha,
                   const A& a, const Beta& beta, const C& c, const Options& options = {}) {
  return dispatch::query(exec,
                         detail::syrk_problem<Symmetry::hermitian, Exec>(
                             uplo, trans, alpha, a, beta, c, detail::NotMixed<Exec>{}),
                         options)
      .kernel;
}

template <class Exec, class Alpha, class A, class Beta, class C, class Space>
Kernel herk_kernel(const Exec& exec, const char* uplo, const char* trans, const Alpha& alpha,
                   const A& a, const Beta& beta, const C& c, const MixedBatch<Space>& batch,
                   const Options& options = {}) {
  return dispatch::query(
             exec,
             detail::syrk_problem<Symmetry::hermitian, Exec>(uplo, trans, alpha, a, beta, c, batch),
             options)
      .kernel;
}

/// The scratch memory that `herk` would take for these arguments.
template <class Exec, class Alpha, class A, class Beta, class C>
std::size_t herk_workspace_bytes(const Exec& exec, const char* uplo, const char* trans,
                                 const Alpha& alpha, const A& a, const Beta& beta, const C& c,
                                 const Options& options = {}) {
  return dispatch::query(exec,
                         detail::syrk_problem<Symmetry::hermitian, Exec>(
                             uplo, trans, alpha, a, beta, c, detail::NotMixed<Exec>{}),
                         options)
      .workspace_bytes;
}

template <class Exec, class Alpha, class A, class Beta, class C, class Space>
std::size_t herk_workspace_bytes(const Exec& exec, const char* uplo, const char* trans,
                                 const Alpha& alpha, const A& a, const Beta& beta, const C& c,
                                 const MixedBatch<Space>& batch, const Options& options = {}) {
  return dispatch::query(
             exec,
             detail::syrk_problem<Symmetry::hermitian, Exec>(uplo, trans, alpha, a, beta, c, batch),
             options)
      .workspace_bytes;
}

}  // namespace kiln
