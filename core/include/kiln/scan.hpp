#pragma once

#include <kiln/detail/views.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/ops/sum/teams.hpp>

namespace kiln {
namespace detail {

template <class Exec, class X, class Y>
auto scan_problem(ScanKind kind, const X& x, const Y& y) {
  static_assert(is_instance<Exec>,
                "kiln::inclusive_scan, exclusive_scan: exec must be an execution space instance");
  static_assert(rank_of<X> == 1 && rank_of<Y> == 1,
                "kiln::inclusive_scan, exclusive_scan: x and y must be Views of rank 1");
  static_assert(is_readable<Exec, X>,
                "kiln::inclusive_scan, exclusive_scan: x must be accessible from exec");
  static_assert(
      is_writable<Exec, Y>,
      "kiln::inclusive_scan, exclusive_scan: y must be non-const and accessible from exec");
  static_assert(
      sums_into<Element<X>, Element<Y>>,
      "kiln::inclusive_scan, exclusive_scan: x must hold float, double, half, bfloat16, or "
      "32- or 64-bit integers, and y that type or a wider one of its kind");
  return ScanProblem<Element<X>, Element<Y>>{kind, strided<1>(x), strided<1>(y)};
}

template <class Exec, class X, class Y, class Total>
auto scan_problem(ScanKind kind, const X& x, const Y& y, const Total& total) {
  const auto p = scan_problem<Exec>(kind, x, y);
  static_assert(rank_of<Total> == 0,
                "kiln::inclusive_scan, exclusive_scan: total must be a View of rank 0");
  static_assert(
      is_writable<Exec, Total>,
      "kiln::inclusive_scan, exclusive_scan: total must be non-const and accessible from exec");
  static_assert(
      sums_into<Element<X>, Element<Total>>,
      "kiln::inclusive_scan, exclusive_scan: total must hold the type of x, or a wider one "
      "of its kind");
  return ScanProblem<Element<X>, Element<Y>, Element<Total>>{kind, p.x, p.y, data_of(total)};
}

// A View that is not allocated would otherwise pass for no total at all.
template <class Problem>
const Problem& with_total(const Problem& p) {
  Checker(scan_name(p.kind)).input("total", row_major(p.total, 1));
  return p;
}

// Over MPI, a rank without a share need not allocate one.
template <class Exec, class X, class Y, class... Total>
auto local_scan_problem(ScanKind kind, const X& x, const Y& y, const Total&... total) {
  require_allocated(Checker(scan_name(kind)), "x", x);
  require_allocated(Checker(scan_name(kind)), "y", y);
  const auto p = scan_problem<Exec>(kind, x, y, total...);
  return canonical(sizeof...(total) == 0 ? p : with_total(p));
}

}  // namespace detail

/// y(i) = x(0) + … + x(i), asynchronously on `exec`. y may be x, or hold a wider type.
template <class Exec, class X, class Y>
void inclusive_scan(const Exec& exec, const X& x, const Y& y, const Options& options = {}) {
  dispatch::dispatcher<ops::Scan, Exec>().run(
      exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, y), options);
}

/// Also writes the sum of all of x to the rank-0 View `total`.
template <class Exec, class X, class Y, class Total>
void inclusive_scan(const Exec& exec, const X& x, const Y& y, const Total& total,
                    const Options& options = {}) {
  dispatch::dispatcher<ops::Scan, Exec>().run(
      exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, y, total), options);
}

/// y(0) = 0 and y(i) = x(0) + … + x(i − 1), asynchronously on `exec`. y may be x, or hold a wider
/// type.
template <class Exec, class X, class Y>
void exclusive_scan(const Exec& exec, const X& x, const Y& y, const Options& options = {}) {
  dispatch::dispatcher<ops::Scan, Exec>().run(
      exec, detail::local_scan_problem<Exec>(ScanKind::exclusive, x, y), options);
}

/// Also writes the sum of all of x to the rank-0 View `total`.
template <class Exec, class X, class Y, class Total>
void exclusive_scan(const Exec& exec, const X& x, const Y& y, const Total& total,
                    const Options& options = {}) {
  dispatch::dispatcher<ops::Scan, Exec>().run(
      exec, detail::local_scan_problem<Exec>(ScanKind::exclusive, x, y, total), options);
}

/// The kernel that either scan would run for these arguments.
template <class Exec, class X, class Y>
Kernel scan_kernel(const Exec& exec, const X& x, const Y& y, const Options& options = {}) {
  return dispatch::dispatcher<ops::Scan, Exec>()
      .query(exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, y), options)
      .kernel;
}

template <class Exec, class X, class Y, class Total>
Kernel scan_kernel(const Exec& exec, const X& x, const Y& y, const Total& total,
                   const Options& options = {}) {
  return dispatch::dispatcher<ops::Scan, Exec>()
      .query(exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, y, total), options)
      .kernel;
}

/// The scratch memory that either scan would take for these arguments.
template <class Exec, class X, class Y>
std::size_t scan_workspace_bytes(const Exec& exec, const X& x, const Y& y,
                                 const Options& options = {}) {
  return dispatch::dispatcher<ops::Scan, Exec>()
      .query(exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, y), options)
      .workspace_bytes;
}

template <class Exec, class X, class Y, class Total>
std::size_t scan_workspace_bytes(const Exec& exec, const X& x, const Y& y, const Total& total,
                                 const Options& options = {}) {
  return dispatch::dispatcher<ops::Scan, Exec>()
      .query(exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, y, total), options)
      .workspace_bytes;
}

}  // namespace kiln
