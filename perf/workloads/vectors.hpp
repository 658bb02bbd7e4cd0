#include "suite/workload.hpp"

namespace kiln::perf {

using support::download;

Workload sum_workload(const Machine& machine, Index n) {
  Workload w;
  const Index sets = Workload::sets_for(4 * n);
  const auto x = w.random<float>(machine, Fill::floats, sets, n);
  const auto result = w.allocate<float>(machine, sets, 1);
  for (Index set = 0; set < sets; ++set) w.sets.emplace_back(Sum{slice(x, set), &result(set, 0)});
  w.amount = 4 * static_cast<double>(n);
  w.reset = [&machine, result] { machine.fill(Fill::floats, result.data, 1, 0); };
  w.judge = [&target = machine.target(), x, result, n](Role) {
    return outcome_of(
        support::judge_sum(download(target, x.data, n), download(target, result.data, 1)[0]));
  };
  return w;
}

Workload scan_workload(const Machine& machine, Index n) {
  Workload w;
  const Index sets = Workload::sets_for(4 * n);
  const auto x = w.random<float>(machine, Fill::floats, sets, n);
  const auto y = w.allocate<float>(machine, sets, n);
  for (Index set = 0; set < sets; ++set)
    w.sets.emplace_back(Scan{ScanKind::inclusive, slice(x, set), slice(y, set)});
  w.amount = 8 * static_cast<double>(n);
  w.reset = [&target = machine.target(), x, y, n] {
    target.copy(y.data, x.data, n * sizeof(float), support::Direction::within);
  };
  w.judge = [&target = machine.target(), x, y, n](Role) {
    constexpr Index slab = 1 << 21;
    support::ExactSum sum;
    support::Verdict verdict;
    for (Index first = 0; first < n; first += slab) {
      const Index count = std::min(slab, n - first);
      const std::vector<float> in = download(target, x.data + first, count);
      const std::vector<float> out = download(target, y.data + first, count);
      for (Index i = 0; i < count; ++i) {
        sum.add(in[i]);
        sum.judge(verdict, first + i, out[i]);
      }
    }
    return outcome_of(verdict);
  };
  return w;
}

}  // namespace kiln::perf
