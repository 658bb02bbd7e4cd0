#pragma once

#include <kiln/distributed/sum.hpp>
#include <kiln/sum.hpp>

namespace kiln::mpi {

/// Writes to every rank's `result` the sum of all their x(n), joined in the order of the ranks. It
/// has the bits that `kiln::sum` gives for that whole vector.
template <class Exec, class X, class Result, class = detail::IfView<Result>>
void sum(const Exec& exec, MPI_Comm comm, const X& x, const Result& result,
         const kiln::Options& options = {}) {
  using Out = detail::Element<Result>;
  const auto p = detail::sum_problem<Exec>(x, result);
  distributed::Call<Exec> call("kiln::mpi::sum", exec, comm, options);
  call.attempt([&] { ops::Sum::check(p); });
  call.agree({{"whether to return the sum", 0, false},
              distributed::type_term<detail::Element<X>>("the type of x"),
              distributed::type_term<Out>("the type of result")});
  const Out value = distributed::sum<Out>(call, p.x);
  call.attempt([&] { call.upload(p.result, &value, 1); });
  call.settle();
}

/// Returns that sum on every rank: a float for 16-bit values, and 64 bits for integers.
template <class Exec, class X>
auto sum(const Exec& exec, MPI_Comm comm, const X& x, const kiln::Options& options = {}) {
  detail::check_summand<Exec, X>();
  using In = detail::Element<X>;
  const Strided<const In, 1> own = detail::strided<1>(x);
  distributed::Call<Exec> call("kiln::mpi::sum", exec, comm, options);
  call.attempt([&] { call.checker().input("x", own); });
  call.agree(
      {{"whether to return the sum", 1, false}, distributed::type_term<In>("the type of x")});
  return detail::as_given<X>(distributed::sum<detail::ReturnedSum<In>>(call, own));
}

}  // namespace kiln::mpi
