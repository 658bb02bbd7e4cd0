#pragma once

// Sum and scan. x starts `offset` elements past an aligned address.

#include "suite/workload.hpp"

namespace kiln::perf {

template <class In>
Strided<In, 2> random_vectors(Workload& w, const Machine& machine, Index n, Index offset) {
  w.input_bytes = n * Index{sizeof(In)};
  const Index sets = Workload::sets_for(w.input_bytes);
  return block(w.random<In>(machine, fill_for<In>, sets, n + offset), 0, offset, sets, n);
}

template <class In, class Out>
Workload sum_workload(const Machine& machine, Index n, Index offset) {
  Workload w;
  const auto x = random_vectors<In>(w, machine, n, offset);
  const auto result = w.allocate<Out>(machine, x.extent[0], 1);
  for (Index set = 0; set < x.extent[0]; ++set)
    w.sets.emplace_back(SumProblem<In, Out>{slice(x, set), &result(set, 0)});
  w.amount = static_cast<double>(n * sizeof(In));
  w.reset = [&machine, result] { machine.fill(fill_for<Out>, result.data, 1, 0); };
  w.judge = [&target = machine.target(), x, result, n](Role) {
    return outcome_of(support::judge_sum(support::download(target, x.data, n),
                                         support::download(target, result.data, 1)[0]));
  };
  return w;
}

template <class In, class Out>
Workload scan_workload(const Machine& machine, Index n, Index offset) {
  Workload w;
  const auto x = random_vectors<In>(w, machine, n, offset);
  const auto y = w.allocate<Out>(machine, x.extent[0], n);
  for (Index set = 0; set < x.extent[0]; ++set)
    w.sets.emplace_back(ScanProblem<In, Out>{ScanKind::inclusive, slice(x, set), slice(y, set)});
  w.amount = static_cast<double>(n * (sizeof(In) + sizeof(Out)));
  w.reset = [&machine, y, n] { machine.fill(fill_for<Out>, y.data, n, 0); };
  w.judge = [&target = machine.target(), x, y, n](Role) {
    constexpr Index slab = 1 << 21;
    constexpr Index every = sizeof(Out) == 2 ? 17 : 1;  // The rule for 16 bits is slow to apply.
    support::ExactSum sum;
    support::Verdict verdict;
    for (Index first = 0; first < n; first += slab) {
      const Index count = std::min(slab, n - first);
      const std::vector<In> in = support::download(target, x.data + first, count);
      const std::vector<Out> out = support::download(target, y.data + first, count);
      for (Index i = 0; i < count; ++i) {
        sum.add(in[i]);
        if (i % every == 0) sum.judge(verdict, first + i, out[i]);
      }
    }
    return outcome_of(verdict);
  };
  return w;
}

}  // namespace kiln::perf
