// The lower triangle of a·aᵀ, and for herk that of a·aᴴ.

#include "suite/factors.hpp"

namespace kiln::perf {
namespace {

template <class T>
Workload syrk_workload(const Machine& machine, Index batch, Index n, Index k) {
  Workload w;
  const auto a = random_matrices<T>(w, machine, batch, n, k);
  const auto c = overwritten_copy(w, machine, random_matrices<T>(w, machine, batch, n, n));
  w.sets = {SyrkProblem<T>{
      a, c, Triangle::lower, 1, 0, {}, is_complex<T> ? Symmetry::hermitian : Symmetry::symmetric}};
  w.amount = operations_in<T> * static_cast<double>(c.size() * k);
  w.input_bytes = (a.size() + c.size()) * Index{sizeof(T)};
  w.judge = [&machine, a, c, sample = Sample(batch, n, n)](Role /*any*/) {
    return judge_product(machine, sample, a, transposed(a), c, true);
  };
  return w;
}

template <class Types>
void list_rank_k(Lister& list) {
  Types::for_each([&](auto type) {
    using T = typename decltype(type)::type;
    for (const Size& size : family_sizes(list))
      add_shape<T>(list, is_complex<T> ? "herk" : "syrk", "main",
                   joined({size[0], size[1], size[2]}), size, syrk_workload<T>);
  });
}

const Operation syrk_operation("syrk", 24, list_rank_k<ops::Reals>);
const Operation herk_operation("herk", 25, list_rank_k<ops::Complexes>);

}  // namespace
}  // namespace kiln::perf
