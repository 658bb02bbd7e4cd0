#pragma once

// Each rank sums its chunks. The total of the ranks before it then leads those sums, and their scan
// gives every chunk its carry. So x is read twice and y is written, and rounded, once.

#include <kiln/distributed/call.hpp>
#include <kiln/scan.hpp>

namespace kiln::distributed {

// `p` is the problem `given`, or one part of it if that is complex.
template <class Exec, class Given, class In, class Out, class Total>
void scan_part(const Exec& exec, MPI_Comm comm, const Given& given, ScanProblem<In, Out, Total> p,
               const kiln::Options& options, bool has_total) {
  using Acc = detail::ScanAccumulator<Out, Total>;
  Call<Exec> call(
      p.kind == ScanKind::inclusive ? "kiln::mpi::inclusive_scan" : "kiln::mpi::exclusive_scan",
      exec, comm, options);
  const Index chunks = team::chunk_count(p.x.size());
  Acc* carries = nullptr;
  Acc own = 0;
  const auto pass = [&](Acc* sums, bool is_first) {
    const detail::ScanPass<decltype(detail::canonical(p))> problem{detail::canonical(p), sums,
                                                                   is_first};
    dispatch::dispatcher<ops::ScanPass, Exec>().run(exec, problem, call.options);
  };
  call.attempt([&] {
    ops::Scan::check(given);
    if (has_total) detail::with_total(given);
    carries = call.template borrow<Acc>(1 + chunks);
    pass(carries + 1, true);
    dispatch::dispatcher<ops::Sum, Exec>().run(
        exec, SumProblem<Acc, Acc>{row_major(carries + 1, chunks), carries}, call.options);
    call.download(&own, carries, 1);
    call.wait();
  });
  call.agree({type_term<std::decay_t<decltype(*given.x.data)>>("the type of x"),
              type_term<Out>("the type of y"),
              type_term<Acc>("the type that y and total accumulate in")});

  const std::vector<Acc> totals = call.gather(own);
  detail::PairwiseStream<Acc> tree;
  tree.clear();
  Acc before = 0;
  for (int rank = 0; rank < call.ranks(); ++rank) {
    if (rank == call.rank()) before = tree.total();
    tree.add(totals[rank]);
  }
  const auto total = detail::finish_sum<Total>(tree.total());
  call.attempt([&] {
    if (has_total) call.upload(p.total, &total, 1);
    p.total = nullptr;
    call.upload(carries, &before, 1);
    const auto sums = row_major(carries, chunks);
    dispatch::dispatcher<ops::Scan, Exec>().run(
        exec, ScanProblem<Acc, Acc>{ScanKind::inclusive, sums, sums}, call.options);
    pass(carries, false);
  });
  call.settle();
}

template <class Exec, class In, class Out, class Total>
void scan(const Exec& exec, MPI_Comm comm, const ScanProblem<In, Out, Total>& p,
          const kiln::Options& options, bool has_total = false) {
  for (int part = 0; part < detail::Scalar<In>::parts; ++part)
    scan_part(exec, comm, p, induced::one_part(p, part), options, has_total);
}

}  // namespace kiln::distributed
