#pragma once

#include <kiln/detail/views.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/mixed_batch.hpp>
#include <kiln/ops/solve/teams.hpp>

namespace kiln {
namespace detail {

template <class Exec, class L, class B, class Batch>
auto cholesky_solve_problem(const L& l, const B& b, const Batch& batch, Triangle triangle) {
  constexpr int vector_rank = rank_of<L> == 3 ? 2 : 1;
  static_assert(is_instance<Exec>,
                "kiln::cholesky_solve: exec must be an execution space instance");
  static_assert(is_mixed_batch<Batch> ? rank_of<L> == 1 : rank_of<L> == 2 || rank_of<L> == 3,
                "kiln::cholesky_solve: l must be a View l(n, n) or l(batch, n, n), or l(entries) "
                "with a MixedBatch");
  static_assert(rank_of<B> == vector_rank || rank_of<B> == vector_rank + 1,
                "kiln::cholesky_solve: b must be a View b(n) or b(n, columns), after the batch "
                "index if l has one");
  static_assert(is_real_or_complex<Element<L>>,
                "kiln::cholesky_solve: l must hold float or double, real or complex");
  static_assert(std::is_same_v<Element<B>, Element<L>>,
                "kiln::cholesky_solve: b must hold the type of l");
  static_assert(is_readable<Exec, L> && is_readable<Exec, Batch>,
                "kiln::cholesky_solve: l and any MixedBatch must be accessible from exec");
  static_assert(is_writable<Exec, B>,
                "kiln::cholesky_solve: b must be non-const and accessible from exec");
  require_allocated(Checker("kiln::cholesky_solve"), "l", l);
  require_allocated(Checker("kiln::cholesky_solve"), "b", b);
  return CholeskySolveProblem<Element<L>>{
      strided<3>(l), right_sides<3, rank_of<B> == vector_rank>(b), triangle, batch.orders()};
}

}  // namespace detail

/// Overwrites b with the solution of A·x = b, asynchronously on `exec`, where l holds the factor
/// that `cholesky` made of A with the same `options.triangle`. The other triangle is not read.
///
/// l(n, n) takes b(n) or b(n, columns), and l(batch, n, n) takes b(batch, n) or b(batch, n,
/// columns).
template <class Exec, class L, class B>
void cholesky_solve(const Exec& exec, const L& l, const B& b, const Options& options = {}) {
  dispatch::run(
      exec, detail::cholesky_solve_problem<Exec>(l, b, detail::NotMixed<Exec>{}, options.triangle),
      options);
}

/// For l(batch.entries()), and b(batch.rows()) or b(batch.rows(), columns).
template <class Exec, class L, class B, class Space>
void cholesky_solve(const Exec& exec, const L& l, const B& b, const MixedBatch<Space>& batch,
                    const Options& options = {}) {
  dispatch::run(exec, detail::cholesky_solve_problem<Exec>(l, b, batch, options.triangle), options);
}

/// A `Triangle` may come before the options, and then takes the place of theirs.
template <class Exec, class L, class B>
void cholesky_solve(const Exec& exec, const L& l, const B& b, Triangle triangle,
                    Options options = {}) {
  options.triangle = triangle;
  cholesky_solve(exec, l, b, options);
}

template <class Exec, class L, class B, class Space>
void cholesky_solve(const Exec& exec, const L& l, const B& b, const MixedBatch<Space>& batch,
                    Triangle triangle, Options options = {}) {
  options.triangle = triangle;
  cholesky_solve(exec, l, b, batch, options);
}

/// The kernel that `cholesky_solve` would run for these arguments.
template <class Exec, class L, class B>
Kernel cholesky_solve_kernel(const Exec& exec, const L& l, const B& b,
                             const Options& options = {}) {
  return dispatch::query(
             exec,
             detail::cholesky_solve_problem<Exec>(l, b, detail::NotMixed<Exec>{}, options.triangle),
             options)
      .kernel;
}

template <class Exec, class L, class B, class Space>
Kernel cholesky_solve_kernel(const Exec& exec, const L& l, const B& b,
                             const MixedBatch<Space>& batch, const Options& options = {}) {
  return dispatch::query(exec, detail::cholesky_solve_problem<Exec>(l, b, batch, options.triangle),
                         options)
      .kernel;
}

template <class Exec, class L, class B>
Kernel cholesky_solve_kernel(const Exec& exec, const L& l, const B& b, Triangle triangle,
                             Options options = {}) {
  options.triangle = triangle;
  return cholesky_solve_kernel(exec, l, b, options);
}

template <class Exec, class L, class B, class Space>
Kernel cholesky_solve_kernel(const Exec& exec, const L& l, const B& b,
                             const MixedBatch<Space>& batch, Triangle triangle,
                             Options options = {}) {
  options.triangle = triangle;
  return cholesky_solve_kernel(exec, l, b, batch, options);
}

/// The scratch memory that `cholesky_solve` would take for these arguments.
template <class Exec, class L, class B>
std::size_t cholesky_solve_workspace_bytes(const Exec& exec, const L& l, const B& b,
                                           const Options& options = {}) {
  return dispatch::query(
             exec,
             detail::cholesky_solve_problem<Exec>(l, b, detail::NotMixed<Exec>{}, options.triangle),
             options)
      .workspace_bytes;
}

template <class Exec, class L, class B, class Space>
std::size_t cholesky_solve_workspace_bytes(const Exec& exec, const L& l, const B& b,
                                           const MixedBatch<Space>& batch,
                                           const Options& options = {}) {
  return dispatch::query(exec, detail::cholesky_solve_problem<Exec>(l, b, batch, options.triangle),
                         options)
      .workspace_bytes;
}

template <class Exec, class L, class B>
std::size_t cholesky_solve_workspace_bytes(const Exec& exec, const L& l, const B& b,
                                           Triangle triangle, Options options = {}) {
  options.triangle = triangle;
  return cholesky_solve_workspace_bytes(exec, l, b, options);
}

template <class Exec, class L, class B, class Space>
std::size_t cholesky_solve_workspace_bytes(const Exec& exec, const L& l, const B& b,
                                           const MixedBatch<Space>& batch, Triangle triangle,
                                           Options options = {}) {
  options.triangle = triangle;
  return cholesky_solve_workspace_bytes(exec, l, b, batch, options);
}

}  // namespace kiln
