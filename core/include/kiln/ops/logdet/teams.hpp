#pragma once

// Logarithms are taken and added in fp64. A team's lanes share one large matrix or a few small
// ones.

#include <kiln/base/summation.hpp>
#include <kiln/dispatch/teams.hpp>
#include <kiln/team/for_each.hpp>

namespace kiln::portable {

template <class T>
struct SumLogs {
  static constexpr int width = 64;
  struct Scratch {
    double sums[width];
  };

  CholeskyLogdetProblem<T> p;
  int lanes;  // To a matrix.

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index first = task * (width / lanes);
    const auto count =
        static_cast<int>(detail::smaller(width / lanes, detail::batch_of(p) - first));
    team::for_each(member, count * lanes, [&](int lane) {
      const auto l = p.mixed.matrix(p.l, first + lane / lanes);
      const auto terms = static_cast<int>((l.extent[0] - lane % lanes + lanes - 1) / lanes);
      scratch.sums[lane] = detail::blocked_sum<double>(terms, [&](Index term) {
        const Index i = lane % lanes + term * lanes;
        return detail::logarithm(l(i, i));
      });
    });
    team::for_each(member, count, [&](int matrix) {
      const double* const sums = scratch.sums + matrix * lanes;
      const auto sum = detail::blocked_sum<double>(lanes, [&](int lane) { return sums[lane]; });
      p.logdet(p.mixed.index(first + matrix)) = static_cast<T>(2 * sum);
    });
  }
};

template <>
struct Teams<ops::Logdet> : NeedsNoWorkspace {
  template <class Exec, class T>
  static void run(const Exec& exec, const CholeskyLogdetProblem<T>& p, const Options& options) {
    constexpr int width = SumLogs<T>::width;
    const int lanes = detail::largest_of(p) <= 32 ? 1 : width;
    for_each_task("kiln::cholesky_logdet::sum", exec, options,
                  detail::ceil_div(detail::batch_of(p), width / lanes), SumLogs<T>{p, lanes});
  }
};

}  // namespace kiln::portable
