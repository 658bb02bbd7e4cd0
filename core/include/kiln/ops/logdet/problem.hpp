#pragma once

#include <kiln/ops/cholesky/problem.hpp>

namespace kiln {

template <class T>
struct CholeskyLogdetProblem {
  Strided<const T, 3> l;  ///< (batch, n, n), or (1, 1, entries) if `mixed`
  Strided<detail::Real<T>, 1> logdet;
  MixedOrders mixed{};
};

namespace detail {

// The diagonal of a complex factor is real.
template <class T>
CholeskyLogdetProblem<T> canonical(const CholeskyLogdetProblem<complex<T>>& p) {
  return {parts_of(p.l), p.logdet, p.mixed};
}

}  // namespace detail

namespace ops {

struct Logdet {
  static constexpr const char* portable_name = "kiln::portable::cholesky_logdet";
  using Problems = Each<CholeskyLogdetProblem, Reals>;

  template <class T>
  static void check(const CholeskyLogdetProblem<T>& p) {
    const detail::Checker c("kiln::cholesky_logdet");
    detail::check_matrices(c, "l", p.l, p.mixed);
    c.require(p.logdet.size() == detail::batch_of(p), "l holds ", detail::batch_of(p),
              " matrices but logdet has ", p.logdet.size(), " entries");
    c.output("logdet", p.logdet);
    c.apart("logdet", p.logdet, "l", p.l);
  }
};

}  // namespace ops
}  // namespace kiln
