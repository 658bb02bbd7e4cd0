#pragma once

#include <kiln/detail/views.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/mixed_batch.hpp>
#include <kiln/ops/logdet/teams.hpp>

namespace kiln {
namespace detail {

template <class Exec, class L, class Logdet, class Batch>
auto cholesky_logdet_problem(const L& l, const Logdet& logdet, const Batch& batch) {
  static_assert(is_instance<Exec>,
                "kiln::cholesky_logdet: exec must be an execution space instance");
  static_assert(is_mixed_batch<Batch> ? rank_of<L> == 1 : rank_of<L> == 2 || rank_of<L> == 3,
                "kiln::cholesky_logdet: l must be a View l(n, n) or l(batch, n, n), or l(entries) "
                "with a MixedBatch");
  static_assert(rank_of<Logdet> == (rank_of<L> == 2 ? 0 : 1),
                "kiln::cholesky_logdet: logdet must be a View of rank 0 for one matrix, and of "
                "rank 1 for a batch");
  static_assert(is_real_or_complex<Element<L>>,
                "kiln::cholesky_logdet: l must hold float or double, real or complex");
  static_assert(
      std::is_same_v<Element<Logdet>, Real<Element<L>>>,
      "kiln::cholesky_logdet: logdet must hold the type of l, or its real type if that is complex");
  static_assert(is_readable<Exec, L> && is_readable<Exec, Batch>,
                "kiln::cholesky_logdet: l and any MixedBatch must be accessible from exec");
  static_assert(is_writable<Exec, Logdet>,
                "kiln::cholesky_logdet: logdet must be non-const and accessible from exec");
  require_allocated(Checker("kiln::cholesky_logdet"), "l", l);
  require_allocated(Checker("kiln::cholesky_logdet"), "logdet", logdet);
  return CholeskyLogdetProblem<Element<L>>{strided<3>(l), strided<1>(logdet), batch.orders()};
}

}  // namespace detail

/// Writes log det A, asynchronously on `exec`, where l(n, n) or l(batch, n, n) holds the factor
/// that `cholesky` made of A. `logdet` is of rank 0, or logdet(batch). Only the diagonal is read.
template <class Exec, class L, class Logdet>
void cholesky_logdet(const Exec& exec, const L& l, const Logdet& logdet,
                     const Options& options = {}) {
  dispatch::run(exec, detail::cholesky_logdet_problem<Exec>(l, logdet, detail::NotMixed<Exec>{}),
                options);
}

/// For l(batch.entries()) and logdet(batch.size()).
template <class Exec, class L, class Logdet, class Space>
void cholesky_logdet(const Exec& exec, const L& l, const Logdet& logdet,
                     const MixedBatch<Space>& batch, const Options& options = {}) {
  dispatch::run(exec, detail::cholesky_logdet_problem<Exec>(l, logdet, batch), options);
}

/// The kernel that `cholesky_logdet` would run for these arguments.
template <class Exec, class L, class Logdet>
Kernel cholesky_logdet_kernel(const Exec& exec, const L& l, const Logdet& logdet,
                              const Options& options = {}) {
  return dispatch::query(exec,
                         detail::cholesky_logdet_problem<Exec>(l, logdet, detail::NotMixed<Exec>{}),
                         options)
      .kernel;
}

template <class Exec, class L, class Logdet, class Space>
Kernel cholesky_logdet_kernel(const Exec& exec, const L& l, const Logdet& logdet,
                              const MixedBatch<Space>& batch, const Options& options = {}) {
  return dispatch::query(exec, detail::cholesky_logdet_problem<Exec>(l, logdet, batch), options)
      .kernel;
}

/// The scratch memory that `cholesky_logdet` would take for these arguments.
template <class Exec, class L, class Logdet>
std::size_t cholesky_logdet_workspace_bytes(const Exec& exec, const L& l, const Logdet& logdet,
                                            const Options& options = {}) {
  return dispatch::query(exec,
                         detail::cholesky_logdet_problem<Exec>(l, logdet, detail::NotMixed<Exec>{}),
                         options)
      .workspace_bytes;
}

template <class Exec, class L, class Logdet, class Space>
std::size_t cholesky_logdet_workspace_bytes(const Exec& exec, const L& l, const Logdet& logdet,
                                            const MixedBatch<Space>& batch,
                                            const Options& options = {}) {
  return dispatch::query(exec, detail::cholesky_logdet_problem<Exec>(l, logdet, batch), options)
      .workspace_bytes;
}

}  // namespace kiln
