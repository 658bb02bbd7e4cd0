#pragma once

#include <kiln/distributed/sum.hpp>
#include <kiln/dot.hpp>

namespace kiln::distributed {

// `auto` makes the compiler look at this at once, so that its messages come first.
template <class Exec, class X, class Y>
constexpr auto check_shares() {
  static_assert(detail::rank_of<X> == 1 && detail::rank_of<Y> == 1,
                "kiln::mpi::dot: x and y must be Views of rank 1");
  detail::check_factors<Exec, X, Y>();
}

}  // namespace kiln::distributed

namespace kiln::mpi {

/// Writes to every rank's `result` the dot product of all their x(n) and y(n), joined in the order
/// of the ranks. It has the bits that `kiln::dot` gives for those whole vectors.
template <class Exec, class X, class Y, class Result, class = detail::IfView<Result>>
void dot(const Exec& exec, MPI_Comm comm, const X& x, const Y& y, const Result& result,
         const kiln::Options& options = {}) {
  using Out = detail::Element<Result>;
  distributed::check_shares<Exec, X, Y>();
  const auto p = detail::dot_problem<Exec>(x, y, result);
  distributed::Call<Exec> call("kiln::mpi::dot", exec, comm, options);
  call.attempt([&] { ops::Dot::check(p); });
  call.agree({{"whether to return the product", 0, false},
              distributed::type_term<detail::Element<X>>("the type of x"),
              distributed::type_term<Out>("the type of result")});
  const Out value = distributed::dot<Out>(call, p.x, p.y);
  call.attempt([&] { call.upload(p.results.data, &value, 1); });
  call.settle();
}

/// Returns that product on every rank: a float for 16-bit values.
template <class Exec, class X, class Y>
auto dot(const Exec& exec, MPI_Comm comm, const X& x, const Y& y,
         const kiln::Options& options = {}) {
  distributed::check_shares<Exec, X, Y>();
  using In = detail::Element<X>;
  using Out = detail::Accumulator<In>;
  Out value{};
  const DotProblem<In, Out> p{detail::strided<2>(x), detail::strided<2>(y), row_major(&value, 1)};
  distributed::Call<Exec> call("kiln::mpi::dot", exec, comm, options);
  call.attempt([&] { ops::Dot::check(p); });
  call.agree(
      {{"whether to return the product", 1, false}, distributed::type_term<In>("the type of x")});
  return detail::as_given<X>(distributed::dot<Out>(call, p.x, p.y));
}

}  // namespace kiln::mpi
