#pragma once

#include <kiln/detail/returned.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/ops/segmented/teams.hpp>
#include <kiln/ops/sum/teams.hpp>
#include <kiln/segments.hpp>

namespace kiln {
namespace detail {

template <class T>
using ReturnedSum =
    std::conditional_t<std::is_integral_v<T>,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>,
                       Accumulator<T>>;

// `auto` makes the compiler look at this at once, so that its messages come first.
template <class Exec, class X, int Rank = 1>
constexpr auto check_summand() {
  static_assert(is_instance<Exec>, "kiln::sum: exec must be an execution space instance");
  static_assert(rank_of<X> == Rank,
                "kiln::sum: x must be a View of rank 1, or of rank 2 for the sums of its rows");
  static_assert(is_readable<Exec, X>, "kiln::sum: x must be accessible from exec");
  static_assert(
      sums_into<Element<X>, ReturnedSum<Element<X>>>,
      "kiln::sum: x must hold float, double, complex numbers, half, bfloat16, integers or bool");
}

template <class Exec, class X, class Result, int Rank>
constexpr auto check_sum_result() {
  static_assert(rank_of<Result> == Rank,
                "kiln::sum: result must be a View of rank 0, or of rank 1 for rows or segments");
  static_assert(is_writable<Exec, Result>,
                "kiln::sum: result must be non-const and accessible from exec");
  static_assert(sums_into<Element<X>, Element<Result>>,
                "kiln::sum: result must hold the type of x or a wider one of its kind; an integer "
                "must have 32 or 64 bits");
}

template <class Exec, class X, class Result>
auto sum_problem(const X& x, const Result& result) {
  check_summand<Exec, X>();
  check_sum_result<Exec, X, Result, 0>();
  return SumProblem<Element<X>, Element<Result>>{strided<1>(x), data_of(result)};
}

template <class Exec, class X, class Results, class... Cut>
auto segmented_sum_problem(const X& x, const Results& results, const Cut&... segments) {
  check_summand<Exec, X, 2 - sizeof...(Cut)>();
  check_sum_result<Exec, X, Results, 1>();
  const Checker c("kiln::sum");
  require_allocated(c, "x", x);
  require_allocated(c, "results", results);
  return SegmentedSumProblem<Element<X>, Element<Results>>{strided<2>(x), strided<1>(results),
                                                           offsets_of<Exec>(c, segments)...};
}

// Over MPI, a rank without a share need not allocate one.
template <class Exec, class X, class Result>
auto local_sum_problem(const X& x, const Result& result) {
  if constexpr (rank_of<X> == 2) {
    return segmented_sum_problem<Exec>(x, result);
  } else {
    require_allocated(Checker("kiln::sum"), "x", x);
    return sum_problem<Exec>(x, result);
  }
}

}  // namespace detail

/// Writes the sum of x(n) to the rank-0 View `result`, asynchronously on `exec`, or that of each
/// row of x(rows, n) to result(rows). The result may be wider than x. 16-bit values accumulate in
/// float; integers wrap at the result's width.
template <class Exec, class X, class Result>
void sum(const Exec& exec, const X& x, const Result& result, const Options& options = {}) {
  dispatch::run(exec, detail::local_sum_problem<Exec>(x, result), options);
}

/// Writes the sum of each segment of x(n) to `results`, which has one element fewer than the
/// offsets.
template <class Exec, class X, class View, class Results>
void sum(const Exec& exec, const X& x, const Segments<View>& segments, const Results& results,
         const Options& options = {}) {
  dispatch::run(exec, detail::segmented_sum_problem<Exec>(x, results, segments), options);
}

/// Returns the sum of x(n), waiting for `exec` alone: a float for 16-bit values, and 64 bits for
/// integers.
template <class Exec, class X>
auto sum(const Exec& exec, const X& x, const Options& options = {}) {
  detail::check_summand<Exec, X>();
  return detail::as_given<X>(detail::returned<detail::ReturnedSum<detail::Element<X>>>(
      "kiln::sum", exec, options,
      [&](const auto& result) { kiln::sum(exec, x, result, options); }));
}

/// The kernel that `sum` would run for these arguments.
template <class Exec, class X, class Result>
Kernel sum_kernel(const Exec& exec, const X& x, const Result& result, const Options& options = {}) {
  return dispatch::query(exec, detail::local_sum_problem<Exec>(x, result), options).kernel;
}

template <class Exec, class X, class View, class Results>
Kernel sum_kernel(const Exec& exec, const X& x, const Segments<View>& segments,
                  const Results& results, const Options& options = {}) {
  return dispatch::query(exec, detail::segmented_sum_problem<Exec>(x, results, segments), options)
      .kernel;
}

/// The scratch memory that `sum` would take for these arguments.
template <class Exec, class X, class Result>
std::size_t sum_workspace_bytes(const Exec& exec, const X& x, const Result& result,
                                const Options& options = {}) {
  return dispatch::query(exec, detail::local_sum_problem<Exec>(x, result), options).workspace_bytes;
}

template <class Exec, class X, class View, class Results>
std::size_t sum_workspace_bytes(const Exec& exec, const X& x, const Segments<View>& segments,
                                const Results& results, const Options& options = {}) {
  return dispatch::query(exec, detail::segmented_sum_problem<Exec>(x, results, segments), options)
      .workspace_bytes;
}

}  // namespace kiln
