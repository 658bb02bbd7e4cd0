#pragma once

#include <kiln/detail/returned.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/ops/segmented/teams.hpp>

namespace kiln {
namespace detail {

// `auto` makes the compiler look at this at once, so that its messages come first.
template <class Exec, class X, class Y>
constexpr auto check_factors() {
  static_assert(is_instance<Exec>, "kiln::dot: exec must be an execution space instance");
  static_assert((rank_of<X> == 1 || rank_of<X> == 2) && rank_of<Y> == rank_of<X>,
                "kiln::dot: x and y must be Views of rank 1, or both of rank 2");
  static_assert(is_readable<Exec, X> && is_readable<Exec, Y>,
                "kiln::dot: x and y must be accessible from exec");
  static_assert(
      is_floating<Element<X>> && std::is_same_v<Element<X>, Element<Y>>,
      "kiln::dot: x and y must both hold float, double, complex numbers, half or bfloat16");
}

template <class Exec, class X, class Y, class Result>
auto dot_problem(const X& x, const Y& y, const Result& result) {
  check_factors<Exec, X, Y>();
  static_assert(
      rank_of<Result> == rank_of<X> - 1,
      "kiln::dot: result must be a View of rank 0, or of rank 1 for the rows of a matrix");
  static_assert(is_writable<Exec, Result>,
                "kiln::dot: result must be non-const and accessible from exec");
  static_assert(sums_into<Element<X>, Element<Result>>,
                "kiln::dot: result must hold the type of x, or a wider floating-point one");
  return DotProblem<Element<X>, Element<Result>>{strided<2>(x), strided<2>(y), strided<1>(result)};
}

// Over MPI, a rank without a share need not allocate one.
template <class Exec, class X, class Y, class Result>
auto local_dot_problem(const X& x, const Y& y, const Result& result) {
  const Checker c("kiln::dot");
  require_allocated(c, "x", x);
  require_allocated(c, "y", y);
  require_allocated(c, "result", result);
  return dot_problem<Exec>(x, y, result);
}

}  // namespace detail

/// Writes the dot product of x(n) and y(n) to the rank-0 View `result`, asynchronously on `exec`,
/// or that of each row of x(rows, n) and y(rows, n) to result(rows). It has the bits that `sum`
/// gives for the rounded products. A complex x is conjugated.
template <class Exec, class X, class Y, class Result>
void dot(const Exec& exec, const X& x, const Y& y, const Result& result,
         const Options& options = {}) {
  dispatch::run(exec, detail::local_dot_problem<Exec>(x, y, result), options);
}

/// Returns the dot product of x(n) and y(n), waiting for `exec` alone: a float for 16-bit values.
template <class Exec, class X, class Y>
auto dot(const Exec& exec, const X& x, const Y& y, const Options& options = {}) {
  detail::check_factors<Exec, X, Y>();
  return detail::as_given<X>(detail::returned<detail::Accumulator<detail::Element<X>>>(
      "kiln::dot", exec, options,
      [&](const auto& result) { kiln::dot(exec, x, y, result, options); }));
}

/// The kernel that `dot` would run for these arguments.
template <class Exec, class X, class Y, class Result>
Kernel dot_kernel(const Exec& exec, const X& x, const Y& y, const Result& result,
                  const Options& options = {}) {
  return dispatch::query(exec, detail::local_dot_problem<Exec>(x, y, result), options).kernel;
}

/// The scratch memory that `dot` would take for these arguments.
template <class Exec, class X, class Y, class Result>
std::size_t dot_workspace_bytes(const Exec& exec, const X& x, const Y& y, const Result& result,
                                const Options& options = {}) {
  return dispatch::query(exec, detail::local_dot_problem<Exec>(x, y, result), options)
      .workspace_bytes;
}

}  // namespace kiln
