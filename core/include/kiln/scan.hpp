#pragma once

#include <kiln/detail/views.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/ops/segmented/teams.hpp>
#include <kiln/ops/sum/teams.hpp>
#include <kiln/segments.hpp>

namespace kiln {
namespace detail {

// `auto` makes the compiler look at this at once, so that its messages come first.
template <class Exec, class X, class Y, int Rank>
constexpr auto check_scanned() {
  static_assert(is_instance<Exec>,
                "kiln::inclusive_scan, exclusive_scan: exec must be an execution space instance");
  static_assert(rank_of<X> == Rank && rank_of<Y> == Rank,
                "kiln::inclusive_scan, exclusive_scan: x and y must be Views of rank 1, or both of "
                "rank 2 for the scans of their rows");
  static_assert(is_readable<Exec, X>,
                "kiln::inclusive_scan, exclusive_scan: x must be accessible from exec");
  static_assert(
      is_writable<Exec, Y>,
      "kiln::inclusive_scan, exclusive_scan: y must be non-const and accessible from exec");
  static_assert(sums_into<Element<X>, Element<Y>>,
                "kiln::inclusive_scan, exclusive_scan: x must hold float, double, complex numbers, "
                "half, bfloat16, integers or bool, and y that type or a wider one of its kind; an "
                "integer y must have 32 or 64 bits");
}

template <class Exec, class X, class Total, int Rank>
constexpr auto check_total() {
  static_assert(rank_of<Total> == Rank,
                "kiln::inclusive_scan, exclusive_scan: total must be a View of rank 0, or of rank "
                "1 for rows or segments");
  static_assert(
      is_writable<Exec, Total>,
      "kiln::inclusive_scan, exclusive_scan: total must be non-const and accessible from exec");
  static_assert(
      sums_into<Element<X>, Element<Total>>,
      "kiln::inclusive_scan, exclusive_scan: total must hold the type of x, or a wider one "
      "of its kind");
}

template <class Exec, class X, class Y>
auto scan_problem(ScanKind kind, const X& x, const Y& y) {
  check_scanned<Exec, X, Y, 1>();
  return ScanProblem<Element<X>, Element<Y>>{kind, strided<1>(x), strided<1>(y)};
}

template <class Exec, class X, class Y, class Total>
auto scan_problem(ScanKind kind, const X& x, const Y& y, const Total& total) {
  const auto p = scan_problem<Exec>(kind, x, y);
  check_total<Exec, X, Total, 0>();
  return ScanProblem<Element<X>, Element<Y>, Element<Total>>{kind, p.x, p.y, data_of(total)};
}

template <class Exec, int Rank, class X, class Y, class... Total>
auto segmented_scan_problem(ScanKind kind, const X& x, const Offsets& offsets, const Y& y,
                            const Total&... total) {
  check_scanned<Exec, X, Y, Rank>();
  (check_total<Exec, X, Total, 1>(), ...);
  static_assert((std::is_same_v<Element<Total>, Element<Y>> && ...),
                "kiln::inclusive_scan, exclusive_scan: the totals of rows or segments must hold "
                "the type of y");
  const Checker c(scan_name(kind));
  require_allocated(c, "x", x);
  require_allocated(c, "y", y);
  (require_allocated(c, "total", total), ...);
  return SegmentedScanProblem<Element<X>, Element<Y>>{kind, strided<2>(x), strided<2>(y), offsets,
                                                      strided<1>(total)...};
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
  if constexpr (rank_of<X> == 2) {
    return segmented_scan_problem<Exec, 2>(kind, x, {}, y, total...);
  } else {
    require_allocated(Checker(scan_name(kind)), "x", x);
    require_allocated(Checker(scan_name(kind)), "y", y);
    const auto p = scan_problem<Exec>(kind, x, y, total...);
    return sizeof...(total) == 0 ? p : with_total(p);
  }
}

template <class Exec, class X, class View, class Y, class... Total>
auto local_scan_problem(ScanKind kind, const X& x, const Segments<View>& segments, const Y& y,
                        const Total&... total) {
  return segmented_scan_problem<Exec, 1>(
      kind, x, offsets_of<Exec>(Checker(scan_name(kind)), segments), y, total...);
}

}  // namespace detail

/// y(i) = x(0) + … + x(i), asynchronously on `exec`. y may be x, or hold a wider type. With
/// rank 2, each row is scanned.
template <class Exec, class X, class Y>
void inclusive_scan(const Exec& exec, const X& x, const Y& y, const Options& options = {}) {
  dispatch::run(exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, y), options);
}

/// Also writes the sum of all of x to the rank-0 View `total`, or that of each row to total(rows).
template <class Exec, class X, class Y, class Total>
void inclusive_scan(const Exec& exec, const X& x, const Y& y, const Total& total,
                    const Options& options = {}) {
  dispatch::run(exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, y, total), options);
}

/// Scans each segment of x(n) into its own part of y, with or without the segments' totals.
template <class Exec, class X, class View, class Y>
void inclusive_scan(const Exec& exec, const X& x, const Segments<View>& segments, const Y& y,
                    const Options& options = {}) {
  dispatch::run(exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, segments, y),
                options);
}

template <class Exec, class X, class View, class Y, class Total>
void inclusive_scan(const Exec& exec, const X& x, const Segments<View>& segments, const Y& y,
                    const Total& total, const Options& options = {}) {
  dispatch::run(exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, segments, y, total),
                options);
}

/// y(0) = 0 and y(i) = x(0) + … + x(i − 1), asynchronously on `exec`. y may be x, or hold a wider
/// type.
template <class Exec, class X, class Y>
void exclusive_scan(const Exec& exec, const X& x, const Y& y, const Options& options = {}) {
  dispatch::run(exec, detail::local_scan_problem<Exec>(ScanKind::exclusive, x, y), options);
}

/// Also writes the sum of all of x to the rank-0 View `total`, or that of each row to total(rows).
template <class Exec, class X, class Y, class Total>
void exclusive_scan(const Exec& exec, const X& x, const Y& y, const Total& total,
                    const Options& options = {}) {
  dispatch::run(exec, detail::local_scan_problem<Exec>(ScanKind::exclusive, x, y, total), options);
}

/// The same for each segment.
template <class Exec, class X, class View, class Y>
void exclusive_scan(const Exec& exec, const X& x, const Segments<View>& segments, const Y& y,
                    const Options& options = {}) {
  dispatch::run(exec, detail::local_scan_problem<Exec>(ScanKind::exclusive, x, segments, y),
                options);
}

template <class Exec, class X, class View, class Y, class Total>
void exclusive_scan(const Exec& exec, const X& x, const Segments<View>& segments, const Y& y,
                    const Total& total, const Options& options = {}) {
  dispatch::run(exec, detail::local_scan_problem<Exec>(ScanKind::exclusive, x, segments, y, total),
                options);
}

/// The kernel that either scan would run for these arguments.
template <class Exec, class X, class Y>
Kernel scan_kernel(const Exec& exec, const X& x, const Y& y, const Options& options = {}) {
  return dispatch::query(exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, y), options)
      .kernel;
}

template <class Exec, class X, class Y, class Total>
Kernel scan_kernel(const Exec& exec, const X& x, const Y& y, const Total& total,
                   const Options& options = {}) {
  return dispatch::query(exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, y, total),
                         options)
      .kernel;
}

template <class Exec, class X, class View, class Y>
Kernel scan_kernel(const Exec& exec, const X& x, const Segments<View>& segments, const Y& y,
                   const Options& options = {}) {
  return dispatch::query(
             exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, segments, y), options)
      .kernel;
}

template <class Exec, class X, class View, class Y, class Total>
Kernel scan_kernel(const Exec& exec, const X& x, const Segments<View>& segments, const Y& y,
                   const Total& total, const Options& options = {}) {
  return dispatch::query(
             exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, segments, y, total),
             options)
      .kernel;
}

/// The scratch memory that either scan would take for these arguments.
template <class Exec, class X, class Y>
std::size_t scan_workspace_bytes(const Exec& exec, const X& x, const Y& y,
                                 const Options& options = {}) {
  return dispatch::query(exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, y), options)
      .workspace_bytes;
}

template <class Exec, class X, class Y, class Total>
std::size_t scan_workspace_bytes(const Exec& exec, const X& x, const Y& y, const Total& total,
                                 const Options& options = {}) {
  return dispatch::query(exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, y, total),
                         options)
      .workspace_bytes;
}

template <class Exec, class X, class View, class Y>
std::size_t scan_workspace_bytes(const Exec& exec, const X& x, const Segments<View>& segments,
                                 const Y& y, const Options& options = {}) {
  return dispatch::query(
             exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, segments, y), options)
      .workspace_bytes;
}

template <class Exec, class X, class View, class Y, class Total>
std::size_t scan_workspace_bytes(const Exec& exec, const X& x, const Segments<View>& segments,
                                 const Y& y, const Total& total, const Options& options = {}) {
  return dispatch::query(
             exec, detail::local_scan_problem<Exec>(ScanKind::inclusive, x, segments, y, total),
             options)
      .workspace_bytes;
}

}  // namespace kiln
