// Kiln factors the leading blocks of a batch, of mixed orders. The others factor the whole batch,
// which is the work that padding the blocks would make.

#include "suite/workload.hpp"
#include "support/cholesky_reference.hpp"
#include "workloads/sample.hpp"

namespace kiln::perf {

template <class T>
Workload mixed_workload(const Machine& machine, Index batch, int least, int most,
                        bool logarithmic) {
  const Target& target = machine.target();
  std::vector<int> orders(batch, most);
  for (Index at = 1; at < batch; ++at) {
    const double share = support::random_uniform(batch, at);
    orders[at] = static_cast<int>(logarithmic ? least * std::pow((most + 1.0) / least, share)
                                              : least + (most + 1 - least) * share);
  }
  Workload w = cholesky_workload<T>(machine, batch, most, {});
  auto p = std::get<CholeskyProblem<T>>(w.sets[0]);
  p.mixed = target.mix(orders);
  const std::vector<MixedMember> members = mixed_members(orders);
  std::vector<T> blocks(p.mixed.entries);
  w.amount = 0;
  for (const MixedMember& member : members) {
    const Index n = member.order;
    machine.download_lines(&blocks[member.first_entry], slice(p.a, member.index).data, n,
                           n * Index{sizeof(T)}, most * Index{sizeof(T)});
    w.amount += static_cast<double>(n * n * n) / 3;
  }
  T* const a = w.allocate<T>(machine, 1, p.mixed.entries).data;
  target.copy(a, blocks.data(), blocks.size() * sizeof(T), support::Direction::upload);
  p.a = row_major(a, 1, 1, p.mixed.entries);
  p.l = row_major(p.l.data, 1, 1, p.mixed.entries);
  w.variants[Role::kiln] = w.variants[Role::portable] = p;

  w.judge = [&target, p, members, padded = w.judge](Role role) {
    if (role != Role::kiln && role != Role::portable) return padded(role);
    Outcome outcome;
    for (const Index at : spread(p.mixed.count, 12)) {
      const Index n = members[at].order;
      const std::vector<T> matrix =
          support::download(target, p.a.data + members[at].first_entry, n * n);
      const std::vector<T> l = support::download(target, p.l.data + members[at].first_entry, n * n);
      const double residual =
          support::residual(support::doubles(matrix), support::doubles(l), n, n);
      if (!(residual <= support::allowed_residual(matrix, n))) return Outcome{residual, false};
      outcome.error = std::max(outcome.error, residual);
    }
    return outcome;
  };
  return w;
}

template Workload mixed_workload<float>(const Machine&, Index, int, int, bool);
template Workload mixed_workload<double>(const Machine&, Index, int, int, bool);

}  // namespace kiln::perf
