#pragma once

#include <kiln/detail/dispatch.hpp>
#include <kiln/portable/cholesky.hpp>

namespace kiln {
namespace detail {

template <class Exec, class A, class L, class Info>
auto cholesky_problem(const A& a, const L& l, const Info& info, const Options& options,
                      OtherTriangle other) {
  static_assert(is_instance<Exec>, "kiln::cholesky: exec must be an execution space instance");
  static_assert(rank_of<A> == 2 || rank_of<A> == 3,
                "kiln::cholesky: a must be a View a(n, n) or a(batch, n, n)");
  static_assert(rank_of<L> == rank_of<A>, "kiln::cholesky: l must be a View of the rank of a");
  static_assert(
      rank_of<Info> == rank_of<A> - 2,
      "kiln::cholesky: info must be a View of rank 0 for one matrix, and of rank 1 for a batch");
  static_assert(is_real<Element<A>>, "kiln::cholesky: a must hold float or double");
  static_assert(std::is_same_v<Element<L>, Element<A>>,
                "kiln::cholesky: l must hold the type of a");
  static_assert(std::is_same_v<Element<Info>, int>, "kiln::cholesky: info must hold int");
  static_assert(is_readable<Exec, A>, "kiln::cholesky: a must be accessible from exec");
  static_assert(is_writable<Exec, L>,
                "kiln::cholesky: l (a, in place) must be non-const and accessible from exec");
  static_assert(is_writable<Exec, Info>,
                "kiln::cholesky: info must be non-const and accessible from exec");
  return CholeskyProblem<Element<A>>{strided<3>(a),    strided<3>(l), strided<1>(info),
                                     options.triangle, other,         options.accuracy};
}

template <class Exec, class Problem>
std::size_t cholesky_scratch(const Exec& exec, const Problem& problem, const Options& options) {
  return choose<portable::Cholesky>(exec, problem, options).is_portable()
             ? portable::Cholesky::workspace_bytes(exec, problem, options)
             : backend::workspace_bytes(exec, problem);
}

}  // namespace detail

/// Overwrites the lower triangle of a(n, n) or a(batch, n, n) with L, where A = L·Lᵀ,
/// asynchronously on `exec`. With `options.triangle` upper, it overwrites the upper one with U,
/// where A = Uᵀ·U. The other triangle is neither read nor written.
///
/// `info` is of rank 0, or info(batch). It receives 0, or the number (from 1) of the first pivot
/// that is not positive or is NaN. That matrix's triangle is then unspecified; the others are
/// factored.
template <class Exec, class A, class Info>
void cholesky(const Exec& exec, const A& a, const Info& info, const Options& options = {}) {
  detail::dispatch<portable::Cholesky>(
      exec, detail::cholesky_problem<Exec>(a, a, info, options, OtherTriangle::keep), options);
}

/// Out of place: reads one triangle of a, writes the factor to that triangle of l and zeroes the
/// other.
template <class Exec, class A, class L, class Info>
void cholesky(const Exec& exec, const A& a, const L& l, const Info& info,
              const Options& options = {}) {
  detail::dispatch<portable::Cholesky>(
      exec, detail::cholesky_problem<Exec>(a, l, info, options, OtherTriangle::zero), options);
}

/// The kernel that `cholesky` would run for these arguments.
template <class Exec, class A, class Info>
Kernel cholesky_kernel(const Exec& exec, const A& a, const Info& info,
                       const Options& options = {}) {
  return detail::choose<portable::Cholesky>(
      exec, detail::cholesky_problem<Exec>(a, a, info, options, OtherTriangle::keep), options);
}

template <class Exec, class A, class L, class Info>
Kernel cholesky_kernel(const Exec& exec, const A& a, const L& l, const Info& info,
                       const Options& options = {}) {
  return detail::choose<portable::Cholesky>(
      exec, detail::cholesky_problem<Exec>(a, l, info, options, OtherTriangle::zero), options);
}

/// The scratch memory that `cholesky` would take for these arguments: never more than the size of
/// `a` plus 64 MiB.
template <class Exec, class A, class Info>
std::size_t cholesky_workspace_bytes(const Exec& exec, const A& a, const Info& info,
                                     const Options& options = {}) {
  return detail::cholesky_scratch(
      exec, detail::cholesky_problem<Exec>(a, a, info, options, OtherTriangle::keep), options);
}

template <class Exec, class A, class L, class Info>
std::size_t cholesky_workspace_bytes(const Exec& exec, const A& a, const L& l, const Info& info,
                                     const Options& options = {}) {
  return detail::cholesky_scratch(
      exec, detail::cholesky_problem<Exec>(a, l, info, options, OtherTriangle::zero), options);
}

}  // namespace kiln
