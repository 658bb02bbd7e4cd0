// The output starts as a copy of the factor, for peers that work in place. They need write only its
// lower triangle.

#include "suite/factors.hpp"

namespace kiln::perf {
namespace {

template <class T>
Workload inverse_workload(const Machine& machine, Index batch, Index n, Index /*columns*/) {
  Workload w;
  const Factors<T> factors(w, machine, batch, n);
  const auto inverse = overwritten_copy(w, machine, factors.l);
  w.sets = {CholeskyInverseProblem<T>{factors.l, inverse}};
  w.amount = 2 * static_cast<double>(inverse.size() * n) / 3;
  w.input_bytes = 2 * inverse.size() * Index{sizeof(T)};
  w.judge = [&machine, factors, inverse, n, sample = Sample(batch, n, n)](Role /*any*/) {
    const auto columns = [&](Index matrix) {
      return download_symmetric(machine, slice(inverse, matrix), sample.columns);
    };
    const auto identity = [&](Index /*matrix*/) {
      std::vector<T> ones(sample.columns.size() * n);
      for (std::size_t j = 0; j < sample.columns.size(); ++j) ones[j * n + sample.columns[j]] = 1;
      return ones;
    };
    return judge_solution(machine, sample, factors.a, columns, identity);
  };
  return w;
}

const Operation inverse_operation("inverse", 26, [](Lister& list) {
  ops::Reals::for_each([&](auto type) {
    using T = typename decltype(type)::type;
    for (const Size& size : family_sizes(list))
      add_shape<T>(list, "inverse", "main", joined({size[0], size[1]}), size, inverse_workload<T>);
  });
});

}  // namespace
}  // namespace kiln::perf
