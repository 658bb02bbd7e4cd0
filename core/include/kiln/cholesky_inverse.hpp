#pragma once

#include <kiln/detail/views.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/mixed_batch.hpp>
#include <kiln/ops/inverse/teams.hpp>

namespace kiln {
namespace detail {

template <class Exec, class L, class Inverse, class Batch>
auto cholesky_inverse_problem(const L& l, const Inverse& inverse, const Batch& batch,
                              Triangle triangle) {
  static_assert(is_instance<Exec>,
                "kiln::cholesky_inverse: exec must be an execution space instance");
  static_assert(is_mixed_batch<Batch> ? rank_of<L> == 1 : rank_of<L> == 2 || rank_of<L> == 3,
                "kiln::cholesky_inverse: l must be a View l(n, n) or l(batch, n, n), or l(entries) "
                "with a MixedBatch");
  static_assert(rank_of<Inverse> == rank_of<L> || (rank_of<L> == 2 && rank_of<Inverse> == 3),
                "kiln::cholesky_inverse: inverse must be a View of the rank of l, or a batch");
  static_assert(is_real_or_complex<Element<L>>,
                "kiln::cholesky_inverse: l must hold float or double, real or complex");
  static_assert(std::is_same_v<Element<Inverse>, Element<L>>,
                "kiln::cholesky_inverse: inverse must hold the type of l");
  static_assert(is_readable<Exec, L> && is_readable<Exec, Batch>,
                "kiln::cholesky_inverse: l and any MixedBatch must be accessible from exec");
  static_assert(is_writable<Exec, Inverse>,
                "kiln::cholesky_inverse: inverse must be non-const and accessible from exec");
  const Checker c("kiln::cholesky_inverse");
  require_allocated(c, "l", l);
  require_allocated(c, "inverse", inverse);
  const auto results = strided<3>(inverse);
  return CholeskyInverseProblem<Element<L>>{for_batch(l, results.extent[0]), results, triangle,
                                            batch.orders()};
}

}  // namespace detail

/// Writes both triangles of A⁻¹, asynchronously on `exec`, where l holds the factor that `cholesky`
/// made of A with the same `options.triangle`. The other triangle is not read. `inverse` may be l.
///
/// They are (n, n) or (batch, n, n). An l of rank 2 serves a whole batch.
template <class Exec, class L, class Inverse>
void cholesky_inverse(const Exec& exec, const L& l, const Inverse& inverse,
                      const Options& options = {}) {
  dispatch::run(exec,
                detail::cholesky_inverse_problem<Exec>(l, inverse, detail::NotMixed<Exec>{},
                                                       options.triangle),
                options);
}

/// For l(batch.entries()) and inverse(batch.entries()).
template <class Exec, class L, class Inverse, class Space>
void cholesky_inverse(const Exec& exec, const L& l, const Inverse& inverse,
                      const MixedBatch<Space>& batch, const Options& options = {}) {
  dispatch::run(exec, detail::cholesky_inverse_problem<Exec>(l, inverse, batch, options.triangle),
                options);
}

/// A `Triangle` may come before the options, and then takes the place of theirs.
template <class Exec, class L, class Inverse>
void cholesky_inverse(const Exec& exec, const L& l, const Inverse& inverse, Triangle triangle,
                      Options options = {}) {
  options.triangle = triangle;
  cholesky_inverse(exec, l, inverse, options);
}

template <class Exec, class L, class Inverse, class Space>
void cholesky_inverse(const Exec& exec, const L& l, const Inverse& inverse,
                      const MixedBatch<Space>& batch, Triangle triangle, Options options = {}) {
  options.triangle = triangle;
  cholesky_inverse(exec, l, inverse, batch, options);
}

/// The kernel that `cholesky_inverse` would run for these arguments.
template <class Exec, class L, class Inverse>
Kernel cholesky_inverse_kernel(const Exec& exec, const L& l, const Inverse& inverse,
                               const Options& options = {}) {
  return dispatch::query(exec,
                         detail::cholesky_inverse_problem<Exec>(
                             l, inverse, detail::NotMixed<Exec>{}, options.triangle),
                         options)
      .kernel;
}

template <class Exec, class L, class Inverse, class Space>
Kernel cholesky_inverse_kernel(const Exec& exec, const L& l, const Inverse& inverse,
                               const MixedBatch<Space>& batch, const Options& options = {}) {
  return dispatch::query(
             exec, detail::cholesky_inverse_problem<Exec>(l, inverse, batch, options.triangle),
             options)
      .kernel;
}

template <class Exec, class L, class Inverse>
Kernel cholesky_inverse_kernel(const Exec& exec, const L& l, const Inverse& inverse,
                               Triangle triangle, Options options = {}) {
  options.triangle = triangle;
  return cholesky_inverse_kernel(exec, l, inverse, options);
}

template <class Exec, class L, class Inverse, class Space>
Kernel cholesky_inverse_kernel(const Exec& exec, const L& l, const Inverse& inverse,
                               const MixedBatch<Space>& batch, Triangle triangle,
                               Options options = {}) {
  options.triangle = triangle;
  return cholesky_inverse_kernel(exec, l, inverse, batch, options);
}

/// The scratch memory that `cholesky_inverse` would take for these arguments.
template <class Exec, class L, class Inverse>
std::size_t cholesky_inverse_workspace_bytes(const Exec& exec, const L& l, const Inverse& inverse,
                                             const Options& options = {}) {
  return dispatch::query(exec,
                         detail::cholesky_inverse_problem<Exec>(
                             l, inverse, detail::NotMixed<Exec>{}, options.triangle),
                         options)
      .workspace_bytes;
}

template <class Exec, class L, class Inverse, class Space>
std::size_t cholesky_inverse_workspace_bytes(const Exec& exec, const L& l, const Inverse& inverse,
                                             const MixedBatch<Space>& batch,
                                             const Options& options = {}) {
  return dispatch::query(
             exec, detail::cholesky_inverse_problem<Exec>(l, inverse, batch, options.triangle),
             options)
      .workspace_bytes;
}

template <class Exec, class L, class Inverse>
std::size_t cholesky_inverse_workspace_bytes(const Exec& exec, const L& l, const Inverse& inverse,
                                             Triangle triangle, Options options = {}) {
  options.triangle = triangle;
  return cholesky_inverse_workspace_bytes(exec, l, inverse, options);
}

template <class Exec, class L, class Inverse, class Space>
std::size_t cholesky_inverse_workspace_bytes(const Exec& exec, const L& l, const Inverse& inverse,
                                             const MixedBatch<Space>& batch, Triangle triangle,
                                             Options options = {}) {
  options.triangle = triangle;
  return cholesky_inverse_workspace_bytes(exec, l, inverse, batch, options);
}

}  // namespace kiln
