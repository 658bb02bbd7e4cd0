#pragma once

#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/ops/triangular/arguments.hpp>
#include <kiln/ops/triangular/teams.hpp>

namespace kiln {

/// b = alpha·op(a)⁻¹·b for `side` "L", or alpha·b·op(a)⁻¹ for "R", asynchronously on `exec`, with
/// the arguments of KokkosBlas::trsm. `uplo` "L" or "U" names the triangle of a that counts,
/// `trans` "T" transposes it, "C" conjugates it too, and `diag` "U" takes its diagonal as ones. If
/// alpha is 0, b becomes zero and nothing is read.
///
/// a(n, n) takes a vector b(n), a matrix, or a batch of matrices. a(batch, n, n) takes b(batch, n)
/// or a batch of matrices.
template <class Exec, class Alpha, class A, class B>
void trsm(const Exec& exec, const char* side, const char* uplo, const char* trans, const char* diag,
          const Alpha& alpha, const A& a, const B& b, const Options& options = {}) {
  dispatch::run(exec,
                detail::triangular_problem<TriangularKind::solve, Exec>(
                    side, uplo, trans, diag, alpha, a, b, detail::NotMixed<Exec>{}),
                options);
}

/// For a(batch.entries()). b is b(batch.rows()) or b(batch.rows(), m), or b(m, batch.rows()) for
/// "R".
template <class Exec, class Alpha, class A, class B, class Space>
void trsm(const Exec& exec, const char* side, const char* uplo, const char* trans, const char* diag,
          const Alpha& alpha, const A& a, const B& b, const MixedBatch<Space>& batch,
          const Options& options = {}) {
  dispatch::run(exec,
                detail::triangular_problem<TriangularKind::solve, Exec>(side, uplo, trans, diag,
                                                                        alpha, a, b, batch),
                options);
}

/// The kernel that `trsm` would run for these arguments.
template <class Exec, class Alpha, class A, class B>
Kernel trsm_kernel(const Exec& exec, const char* side, const char* uplo, const char* trans,
                   const char* diag, const Alpha& alpha, const A& a, const B& b,
                   const Options& options = {}) {
  return dispatch::query(exec,
                         detail::triangular_problem<TriangularKind::solve, Exec>(
                             side, uplo, trans, diag, alpha, a, b, detail::NotMixed<Exec>{}),
                         options)
      .kernel;
}

template <class Exec, class Alpha, class A, class B, class Space>
Kernel trsm_kernel(const Exec& exec, const char* side, const char* uplo, const char* trans,
                   const char* diag, const Alpha& alpha, const A& a, const B& b,
                   const MixedBatch<Space>& batch, const Options& options = {}) {
  return dispatch::query(exec,
                         detail::triangular_problem<TriangularKind::solve, Exec>(
                             side, uplo, trans, diag, alpha, a, b, batch),
                         options)
      .kernel;
}

/// The scratch memory that `trsm` would take for these arguments.
template <class Exec, class Alpha, class A, class B>
std::size_t trsm_workspace_bytes(const Exec& exec, const char* side, const char* uplo,
                                 const char* trans, const char* diag, const Alpha& alpha,
                                 const A& a, const B& b, const Options& options = {}) {
  return dispatch::query(exec,
                         detail::triangular_problem<TriangularKind::solve, Exec>(
                             side, uplo, trans, diag, alpha, a, b, detail::NotMixed<Exec>{}),
                         options)
      .workspace_bytes;
}

template <class Exec, class Alpha, class A, class B, class Space>
std::size_t trsm_workspace_bytes(const Exec& exec, const char* side, const char* uplo,
                                 const char* trans, const char* diag, const Alpha& alpha,
                                 const A& a, const B& b, const MixedBatch<Space>& batch,
                                 const Options& options = {}) {
  return dispatch::query(exec,
                         detail::triangular_problem<TriangularKind::solve, Exec>(
                             side, uplo, trans, diag, alpha, a, b, batch),
                         options)
      .workspace_bytes;
}

}  // namespace kiln
