#pragma once

// Logarithms are taken and added in fp64.

#include <kiln/distributed/call.hpp>
#include <kiln/distributed/matrix.hpp>
#include <kiln/ops/sum/teams.hpp>
#include <kiln/team/for_each.hpp>

namespace kiln::distributed {

template <class T>
struct TakeLogs {
  using Scratch = portable::NoScratch;
  static constexpr int width = 128;

  Strided<const T, 2> l;
  IndexSet rows, columns, diagonal;
  double* logs;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*none*/) const {
    const auto first = static_cast<int>(task * width);
    team::for_each(member, static_cast<int>(detail::smaller(width, diagonal.size() - first)),
                   [&](int lane) {
                     const int index = diagonal.at(first + lane);
                     logs[first + lane] = detail::logarithm(
                         detail::real_part(l(rows.position(index), columns.position(index))));
                   });
  }
};

// Collective, after the call's first `agree`.
template <class Exec, class T>
double logdet(Call<Exec>& call, const Submatrix<const T>& l) {
  const IndexSet diagonal = meet(l.area.rows, l.area.columns);
  const Index count = diagonal.size();
  double own = 0;
  call.attempt([&] {
    double* const logs = call.template borrow<double>(count + 1);
    portable::for_each_task("kiln::mpi::logarithms", dispatch::PlaceOf<Exec>(call.exec),
                            call.options, detail::ceil_div(count, TakeLogs<T>::width),
                            TakeLogs<T>{l.data, l.area.rows, l.area.columns, diagonal, logs});
    dispatch::dispatcher<ops::Sum, Exec>().run(
        call.exec, SumProblem<double, double>{row_major(logs, count), logs + count}, call.options);
    call.download(&own, logs + count, 1);
  });
  call.settle();
  const std::vector<double> parts = call.gather(own);
  return 2 * std::accumulate(parts.begin(), parts.end(), 0.0);
}

}  // namespace kiln::distributed
