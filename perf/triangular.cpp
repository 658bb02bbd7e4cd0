// trsm and trmm, with a lower triangle on the left.

#include "suite/factors.hpp"

namespace kiln::perf {
namespace {

template <TriangularKind Kind, class T>
Workload triangular_workload(const Machine& machine, Index batch, Index n, Index columns) {
  Workload w;
  const auto l = Factors<T>(w, machine, batch, n).l;
  const auto given = random_matrices<T>(w, machine, batch, n, columns);
  const auto b = overwritten_copy(w, machine, given);
  w.sets = {TriangularProblem<Kind, T>{l, b}};
  w.amount = operations_in<T> * static_cast<double>(l.size() * columns);
  w.input_bytes = (l.size() + b.size()) * Index{sizeof(T)};
  w.judge = [&machine, l, given, b, sample = Sample(batch, n, columns)](Role /*any*/) {
    if (Kind == TriangularKind::multiply) return judge_product(machine, sample, l, given, b, false);
    return judge_solution(machine, sample, l, sampled_columns(machine, sample, b),
                          sampled_columns(machine, sample, given));
  };
  return w;
}

template <TriangularKind Kind>
void list_triangular(Lister& list) {
  const char* const name = Kind == TriangularKind::solve ? "trsm" : "trmm";
  using Types = std::conditional_t<Kind == TriangularKind::solve,
                                   ops::Join<ops::Reals, ops::Complexes>, ops::Reals>;
  Types::for_each([&](auto type) {
    using T = typename decltype(type)::type;
    for (const Size& size : family_sizes(list))
      add_shape<T>(list, name, "main", joined({size[0], size[1], size[2]}), size,
                   triangular_workload<Kind, T>);
  });
}

const Operation trsm_operation("trsm", 22, list_triangular<TriangularKind::solve>);
const Operation trmm_operation("trmm", 23, list_triangular<TriangularKind::multiply>);

}  // namespace
}  // namespace kiln::perf
