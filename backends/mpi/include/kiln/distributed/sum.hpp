#pragma once

// A rank's share of a vector is a few whole subtrees of the pairwise sum. Each rank sums its own,
// and all of them then join all of those as one process would.

#include <kiln/distributed/call.hpp>
#include <kiln/ops/segmented/teams.hpp>
#include <kiln/ops/sum/teams.hpp>

namespace kiln::distributed {

// Calls `use(first, level)` for each largest aligned run of 2^level indices from `first` up to
// `end`.
template <class Use>
void for_each_subtree(Index first, Index end, const Use& use) {
  for (int level = 0; first < end; first += Index{1} << level) {
    for (level = 0; (first >> level & 1) == 0 && (Index{2} << level) <= end - first;) ++level;
    use(first, level);
  }
}

// Collective, after the call's first `agree`. This rank has `length` terms, and `part(first, count,
// result)` is the problem of adding some of them.
template <class Out, class Exec, class Part>
Out add_terms(Call<Exec>& call, Index length, const Part& part) {
  using Acc = detail::Accumulator<Out>;
  std::vector<Index> starts = {0};
  for (const Index each : call.gather(length)) starts.push_back(starts.back() + each);
  std::vector<int> levels, bytes, offsets;
  for (int rank = 0; rank < call.ranks(); ++rank) {
    offsets.push_back(static_cast<int>(levels.size() * sizeof(Acc)));
    for_each_subtree(starts[rank], starts[rank + 1],
                     [&](Index /*first*/, int level) { levels.push_back(level); });
    bytes.push_back(static_cast<int>(levels.size() * sizeof(Acc)) - offsets.back());
  }

  const int own = call.rank();
  std::vector<Acc> sums(levels.size() + 1);
  call.attempt([&] {
    const auto count = static_cast<Index>(bytes[own] / sizeof(Acc));
    Acc* const partial = call.template borrow<Acc>(count);
    Acc* next = partial;
    for_each_subtree(starts[own], starts[own + 1], [&](Index first, int level) {
      dispatch::run(call.exec, part(first - starts[own], Index{1} << level, next++), call.options);
    });
    call.download(sums.data() + offsets[own] / sizeof(Acc), partial, count);
  });
  call.settle();
  check_mpi(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, sums.data(), bytes.data(), offsets.data(),
                           MPI_BYTE, call.comm()));

  detail::PairwiseStream<Acc> tree;
  tree.clear();
  for (std::size_t i = 0; i < levels.size(); ++i) tree.add(sums[i], levels[i]);
  return detail::finish_sum<Out>(tree.total());
}

template <class Out, class Exec, class In>
Out sum(Call<Exec>& call, const Strided<const In, 1>& x) {
  return add_terms<Out>(call, x.size(), [&](Index first, Index count, auto* result) {
    return SumProblem<In, detail::Accumulator<Out>>{segment(x, first, count), result};
  });
}

// Of one row.
template <class Out, class Exec, class In>
Out dot(Call<Exec>& call, const Strided<const In, 2>& x, const Strided<const In, 2>& y) {
  return add_terms<Out>(call, x.size(), [&](Index first, Index count, auto* result) {
    return DotProblem<In, detail::Accumulator<Out>>{
        block(x, 0, first, 1, count), block(y, 0, first, 1, count), row_major(result, 1)};
  });
}

}  // namespace kiln::distributed
