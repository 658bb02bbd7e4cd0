// The lower triangle of a·aᵀ.

#include "suite/factors.hpp"

namespace kiln::perf {
namespace {

template <class T>
Workload syrk_workload(const Machine& machine, Index batch, Index n, Index k) {
  Workload w;
  const auto a = random_matrices<T>(w, machine, batch, n, k);
  const auto c = overwritten_copy(w, machine, random_matrices<T>(w, machine, batch, n, n));
  w.sets = {SyrkProblem<T>{a, c}};
  w.amount = static_cast<double>(c.size() * k);
  w.input_bytes = (a.size() + c.size()) * Index{sizeof(T)};
  w.judge = [&machine, a, c, sample = Sample(batch, n, n)](Role /*any*/) {
    return judge_product(machine, sample, a, transposed(a), c, true);
  };
  return w;
}

const Operation syrk_operation("syrk", 24, [](Lister& list) {
  ops::Reals::for_each([&](auto type) {
    using T = typename decltype(type)::type;
    for (const Size& size : family_sizes(list))
      add_shape<T>(list, "syrk", "main", joined({size[0], size[1], size[2]}), size,
                   syrk_workload<T>);
  });
});

}  // namespace
}  // namespace kiln::perf
