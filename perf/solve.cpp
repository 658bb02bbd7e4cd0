#include "suite/factors.hpp"

namespace kiln::perf {
namespace {

template <class T>
Workload solve_workload(const Machine& machine, Index batch, Index n, Index columns) {
  Workload w;
  const Factors<T> factors(w, machine, batch, n);
  const auto given = random_matrices<T>(w, machine, batch, n, columns);
  const auto b = overwritten_copy(w, machine, given);
  w.sets = {CholeskySolveProblem<T>{factors.l, b}};
  w.amount = 2 * static_cast<double>(factors.l.size() * columns);
  w.input_bytes = (factors.l.size() + b.size()) * Index{sizeof(T)};
  w.judge = [&machine, factors, given, b, sample = Sample(batch, n, columns)](Role /*any*/) {
    return judge_solution(machine, sample, factors.a, sampled_columns(machine, sample, b),
                          sampled_columns(machine, sample, given));
  };
  return w;
}

template <class T>
void list_solve(Lister& list) {
  const auto add = [&](const char* group, const std::vector<Size>& sizes) {
    for (const auto& [batch, n, columns] : sizes) {
      add_shape<T>(list, "solve", group, joined({batch, n, columns}), {batch, n, columns},
                   solve_workload<T>);
      if (columns == 1 && (n <= 128 || batch == 1)) list.compare("cusolver", "", "one column");
    }
  };
  if (list.quick) return add("batched", {{4096, 32, 1}});
  add("batched", {{100000, 7, 1},
                  {50000, 11, 1},
                  {10000, 30, 1},
                  {4096, 32, 1},
                  {1024, 64, 1},
                  {1000, 100, 1},
                  {256, 128, 1}});
  const Index order = list.gpu ? 8192 : 2048;
  add("single", {{1, order, 1}, {1, order, 256}});
  add("other", {{list.gpu ? 640 : 64, 512, 1}, {256, 128, 32}});
  // On a host this is among the next.
  if (list.gpu) add("other", {{1, 1024, 1024}});
  add("square", family_sizes(list));
  // These compete with plain loops too.
  for (const Index n : list.gpu ? std::vector<Index>{} : std::vector<Index>{3, 5, 10, 20}) {
    add("tiny", {{600000 / n, n, 1}});
    list.shapes.back().has_kokkos_peer = true;
  }
}

const Operation solve_operation("solve", 20, [](Lister& list) {
  list_solve<float>(list);
  list_solve<double>(list);
});

}  // namespace
}  // namespace kiln::perf
