#pragma once

#include <kiln/detail/views.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/mixed_batch.hpp>
#include <kiln/ops/cholesky/teams.hpp>
#include <optional>

namespace kiln {

/// Makes `cholesky` factor a(m) + values(m)·I. `values` is a View with the rank of `info` and the
/// type of `a`, or its real type. Imaginary parts are ignored.
template <class Values>
struct Shift {
  Values values;
  Unshifted unshifted = Unshifted::factor;
};

template <class Values>
Shift(Values) -> Shift<Values>;
template <class Values>
Shift(Values, Unshifted) -> Shift<Values>;

namespace detail {

// What can only be meant to follow `info`, rightly or not.
template <class T>
inline constexpr bool is_cholesky_extra =
    is_mixed_batch<T> || std::is_enum_v<T> || std::is_same_v<std::remove_pointer_t<T>, Workspace>;
template <class Values>
inline constexpr bool is_cholesky_extra<Shift<Values>> = true;

template <class... Arguments>
using IfExtras = std::enable_if_t<(is_cholesky_extra<Arguments> || ...), int>;
template <class Argument>
using UnlessExtra = std::enable_if_t<!is_cholesky_extra<Argument>, int>;

template <class Exec, bool Mixed = false, class A, class L, class Info>
auto cholesky_problem(const A& a, const L& l, const Info& info, const Options& options,
                      OtherTriangle other) {
  static_assert(is_instance<Exec>, "kiln::cholesky: exec must be an execution space instance");
  static_assert(Mixed ? rank_of<A> == 1 : rank_of<A> == 2 || rank_of<A> == 3,
                "kiln::cholesky: a must be a View a(n, n) or a(batch, n, n), or a(entries) with a "
                "MixedBatch");
  static_assert(rank_of<L> == rank_of<A>, "kiln::cholesky: l must be a View of the rank of a");
  static_assert(
      rank_of<Info> == (Mixed ? 1 : rank_of<A> - 2),
      "kiln::cholesky: info must be a View of rank 0 for one matrix, and of rank 1 for a batch");
  static_assert(is_real_or_complex<Element<A>>,
                "kiln::cholesky: a must hold float or double, real or complex");
  static_assert(std::is_same_v<Element<L>, Element<A>>,
                "kiln::cholesky: l must hold the type of a");
  static_assert(!is_view<Info> || std::is_same_v<Element<Info>, int>,
                "kiln::cholesky: info must hold int");
  static_assert(is_readable<Exec, A>, "kiln::cholesky: a must be accessible from exec");
  static_assert(is_writable<Exec, L>,
                "kiln::cholesky: l (a, in place) must be non-const and accessible from exec");
  static_assert(is_writable<Exec, Info>,
                "kiln::cholesky: info must be non-const and accessible from exec");
  const Checker c("kiln::cholesky");
  require_allocated(c, "a", a);
  require_allocated(c, "l", l);
  require_allocated(c, "info", info);
  return CholeskyProblem<Element<A>>{strided<3>(a),    strided<3>(l), strided<1>(info),
                                     options.triangle, other,         options.accuracy};
}

template <class Exec, class T>
struct CholeskyCall {
  CholeskyProblem<T> problem;
  Options options;
  // These take the place of the options' own, in whichever order they come.
  std::optional<Triangle> triangle{};
  std::optional<Accuracy> accuracy{};

  template <class Values>
  void add([[maybe_unused]] const Shift<Values>& shift) {
    static_assert(rank_of<Values> == 0 || rank_of<Values> == 1,
                  "kiln::cholesky: shift must be a View of rank 0 or 1");
    if constexpr (is_view<Values>) {
      static_assert(std::is_same_v<Element<Values>, T> || std::is_same_v<Element<Values>, Real<T>>,
                    "kiln::cholesky: shift must hold the type of a, or its real type");
      static_assert(is_readable<Exec, Values>,
                    "kiln::cholesky: shift must be accessible from exec");
      problem.shift = parts_of(strided<1>(shift.values));
      problem.unshifted = shift.unshifted;
      // An empty View would otherwise pass for no shift at all.
      Checker("kiln::cholesky")
          .require(problem.shift.size() > 0 || problem.info.size() == 0, "shift is empty");
    }
  }

  template <class Space>
  void add(const MixedBatch<Space>& batch) {
    static_assert(is_readable<Exec, MixedBatch<Space>>,
                  "kiln::cholesky: the MixedBatch must be accessible from exec");
    problem.mixed = batch.orders();
  }

  void add(Triangle given) { triangle = given; }
  void add(Accuracy given) { accuracy = given; }

  template <class Other>
  void add([[maybe_unused]] const Other& given) {
    constexpr bool is_options = std::is_convertible_v<Other, Options>;
    static_assert(is_options,
                  "kiln::cholesky: only a Shift, MixedBatch, Triangle, Accuracy or Options may "
                  "follow info");
    if constexpr (is_options) options = given;
  }
};

template <class Exec, class A, class L, class Info, class... Extras>
auto cholesky_call(OtherTriangle other, const A& a, const L& l, const Info& info,
                   const Extras&... extras) {
  CholeskyCall<Exec, Element<A>> call{
      cholesky_problem<Exec, (is_mixed_batch<Extras> || ...)>(a, l, info, {}, other), {}};
  (call.add(extras), ...);
  call.problem.triangle = call.triangle.value_or(call.options.triangle);
  call.problem.accuracy = call.accuracy.value_or(call.options.accuracy);
  return call;
}

// The arguments after `a` are `info, extras...` or `l, info, extras...`.
template <class Exec, class A, class Second, class Third, class... Rest>
auto read_cholesky_call(const A& a, const Second& second, const Third& third, const Rest&... rest) {
  if constexpr (!is_cholesky_extra<Third> && !std::is_convertible_v<Third, Options>) {
    return cholesky_call<Exec>(OtherTriangle::zero, a, second, third, rest...);
  } else {
    return cholesky_call<Exec>(OtherTriangle::keep, a, a, second, third, rest...);
  }
}

}  // namespace detail

/// Overwrites the lower triangle of a(n, n) or a(batch, n, n) with L, where A = L·Lᴴ,
/// asynchronously on `exec`. With `options.triangle` upper, it overwrites the upper one with U,
/// where A = Uᴴ·U. The other triangle is neither read nor written. The imaginary part of a complex
/// diagonal is ignored, and becomes 0.
///
/// `info` is of rank 0, or info(batch). It receives 0, or the number (from 1) of the first pivot
/// that is not positive or is NaN. That matrix's triangle is then unspecified; the others are
/// factored.
template <class Exec, class A, class Info>
void cholesky(const Exec& exec, const A& a, const Info& info, const Options& options = {}) {
  dispatch::run(exec, detail::cholesky_problem<Exec>(a, a, info, options, OtherTriangle::keep),
                options);
}

/// Out of place: reads one triangle of a, writes the factor to that triangle of l and zeroes the
/// other.
template <class Exec, class A, class L, class Info, detail::UnlessExtra<Info> = 0>
void cholesky(const Exec& exec, const A& a, const L& l, const Info& info,
              const Options& options = {}) {
  dispatch::run(exec, detail::cholesky_problem<Exec>(a, l, info, options, OtherTriangle::zero),
                options);
}

/// Either form may go on with any of a `Shift`, a `MixedBatch`, a `Triangle`, an `Accuracy` and
/// `Options`. With a `MixedBatch`, a and l are of rank 1.
template <class Exec, class A, class... Rest, detail::IfExtras<Rest...> = 0>
void cholesky(const Exec& exec, const A& a, const Rest&... rest) {
  const auto call = detail::read_cholesky_call<Exec>(a, rest...);
  dispatch::run(exec, call.problem, call.options);
}

/// The kernel that `cholesky` would run for these arguments.
template <class Exec, class A, class Info>
Kernel cholesky_kernel(const Exec& exec, const A& a, const Info& info,
                       const Options& options = {}) {
  return dispatch::query(exec,
                         detail::cholesky_problem<Exec>(a, a, info, options, OtherTriangle::keep),
                         options)
      .kernel;
}

template <class Exec, class A, class L, class Info, detail::UnlessExtra<Info> = 0>
Kernel cholesky_kernel(const Exec& exec, const A& a, const L& l, const Info& info,
                       const Options& options = {}) {
  return dispatch::query(exec,
                         detail::cholesky_problem<Exec>(a, l, info, options, OtherTriangle::zero),
                         options)
      .kernel;
}

template <class Exec, class A, class... Rest, detail::IfExtras<Rest...> = 0>
Kernel cholesky_kernel(const Exec& exec, const A& a, const Rest&... rest) {
  const auto call = detail::read_cholesky_call<Exec>(a, rest...);
  return dispatch::query(exec, call.problem, call.options).kernel;
}

/// The scratch memory that `cholesky` would take for these arguments. For real matrices it is never
/// more than the size of `a` plus 64 MiB.
template <class Exec, class A, class Info>
std::size_t cholesky_workspace_bytes(const Exec& exec, const A& a, const Info& info,
                                     const Options& options = {}) {
  return dispatch::query(exec,
                         detail::cholesky_problem<Exec>(a, a, info, options, OtherTriangle::keep),
                         options)
      .workspace_bytes;
}

template <class Exec, class A, class L, class Info, detail::UnlessExtra<Info> = 0>
std::size_t cholesky_workspace_bytes(const Exec& exec, const A& a, const L& l, const Info& info,
                                     const Options& options = {}) {
  return dispatch::query(exec,
                         detail::cholesky_problem<Exec>(a, l, info, options, OtherTriangle::zero),
                         options)
      .workspace_bytes;
}

template <class Exec, class A, class... Rest, detail::IfExtras<Rest...> = 0>
std::size_t cholesky_workspace_bytes(const Exec& exec, const A& a, const Rest&... rest) {
  const auto call = detail::read_cholesky_call<Exec>(a, rest...);
  return dispatch::query(exec, call.problem, call.options).workspace_bytes;
}

}  // namespace kiln
