#pragma once

#include <kiln/detail/views.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/ops/sum/teams.hpp>

namespace kiln {
namespace detail {

// `auto` makes the compiler look at this at once, so that its messages come first.
template <class Exec, class X>
constexpr auto check_summand() {
  static_assert(is_instance<Exec>, "kiln::sum: exec must be an execution space instance");
  static_assert(rank_of<X> == 1, "kiln::sum: x must be a View of rank 1");
  static_assert(is_readable<Exec, X>, "kiln::sum: x must be accessible from exec");
  static_assert(sums_into<Element<X>, Element<X>>,
                "kiln::sum: x must hold float, double, half, bfloat16, or 32- or 64-bit integers");
}

template <class Exec, class X, class Result>
auto sum_problem(const X& x, const Result& result) {
  check_summand<Exec, X>();
  static_assert(rank_of<Result> == 0, "kiln::sum: result must be a View of rank 0");
  static_assert(is_writable<Exec, Result>,
                "kiln::sum: result must be non-const and accessible from exec");
  static_assert(sums_into<Element<X>, Element<Result>>,
                "kiln::sum: result must hold the type of x, or a wider one of its kind");
  return SumProblem<Element<X>, Element<Result>>{strided<1>(x), data_of(result)};
}

// Over MPI, a rank without a share need not allocate one.
template <class Exec, class X, class Result>
auto local_sum_problem(const X& x, const Result& result) {
  require_allocated(Checker("kiln::sum"), "x", x);
  return canonical(sum_problem<Exec>(x, result));
}

template <class T>
using ReturnedSum =
    std::conditional_t<is_integer<T>,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>,
                       Accumulator<T>>;

}  // namespace detail

/// Writes the sum of x(n) to the rank-0 View `result`, asynchronously on `exec`. The result may be
/// wider than x. 16-bit values accumulate in float; integers wrap at the result's width.
template <class Exec, class X, class Result>
void sum(const Exec& exec, const X& x, const Result& result, const Options& options = {}) {
  dispatch::dispatcher<ops::Sum, Exec>().run(exec, detail::local_sum_problem<Exec>(x, result),
                                             options);
}

/// Returns the sum of x(n), waiting for `exec` alone: a float for 16-bit values, and 64 bits for
/// integers.
template <class Exec, class X>
auto sum(const Exec& exec, const X& x, const Options& options = {}) {
  detail::check_summand<Exec, X>();
  using Value = detail::ReturnedSum<detail::Element<X>>;
  using Result = Kokkos::View<Value, typename Exec::memory_space, Kokkos::MemoryUnmanaged>;
  Value value{};
  std::shared_ptr<void> memory;
  if constexpr (detail::is_host<Exec>) {
    sum(exec, x, Result(&value), options);
  } else {
    memory = dispatch::borrow(exec, options.workspace, Workspace::Part::result, sizeof(Value));
    const Result result(static_cast<Value*>(memory.get()));
    sum(exec, x, result, options);
    Kokkos::deep_copy(exec, Kokkos::View<Value, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(&value),
                      result);
  }
  detail::fence(exec, "kiln::sum");
  return value;
}

/// The kernel that `sum` would run for these arguments.
template <class Exec, class X, class Result>
Kernel sum_kernel(const Exec& exec, const X& x, const Result& result, const Options& options = {}) {
  return dispatch::dispatcher<ops::Sum, Exec>()
      .query(exec, detail::local_sum_problem<Exec>(x, result), options)
      .kernel;
}

/// The scratch memory that `sum` would take for these arguments.
template <class Exec, class X, class Result>
std::size_t sum_workspace_bytes(const Exec& exec, const X& x, const Result& result,
                                const Options& options = {}) {
  return dispatch::dispatcher<ops::Sum, Exec>()
      .query(exec, detail::local_sum_problem<Exec>(x, result), options)
      .workspace_bytes;
}

}  // namespace kiln
