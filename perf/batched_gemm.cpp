// c = a·b in floats and doubles, with everything column-major or batch-fastest.

#include "suite/factors.hpp"

namespace kiln::perf {
namespace {

struct GemmSize {
  Index batch, m, n, k;
};

template <class T>
Strided<T, 3> batch_fastest(const Strided<T, 3>& x) {
  const auto [batch, rows, columns] = x.extent;
  return {x.data, {batch, rows, columns}, {1, batch, batch * rows}};
}

// A single product is made by the call of rank 2.
template <class T>
Workload real_gemm_workload(const Machine& machine, const GemmSize& size) {
  Workload w;
  const auto a = random_matrices<T>(w, machine, size.batch, size.m, size.k);
  const auto b = random_matrices<T>(w, machine, size.batch, size.k, size.n);
  const auto c =
      overwritten_copy(w, machine, random_matrices<T>(w, machine, size.batch, size.m, size.n));
  const BatchedGemmProblem<T, T> p{a, b, c};
  w.sets = {size.batch == 1 ? AnyProblem(p.matrix(0)) : p};
  w.variants[Role::batch_fastest] =
      BatchedGemmProblem<T, T>{batch_fastest(a), batch_fastest(b), batch_fastest(c)};
  w.amount = 2 * static_cast<double>(c.size() * size.k);
  w.input_bytes = (a.size() + b.size()) * Index{sizeof(T)};
  w.judge = [&machine, a, b, c, sample = Sample(size.batch, size.m, size.n)](Role role) {
    if (role != Role::batch_fastest) return judge_product(machine, sample, a, b, c, false);
    return judge_product(machine, sample, batch_fastest(a), batch_fastest(b), batch_fastest(c),
                         false);
  };
  return w;
}

template <class T>
void add_sizes(Lister& list, const char* group, const std::vector<GemmSize>& sizes) {
  for (const GemmSize& size : sizes) {
    Shape shape{"gemm", sizeof(T) == 4 ? "f32" : "f64",
                joined({size.batch, size.m, size.n, size.k}), group,
                [=](const Machine& on) { return real_gemm_workload<T>(on, size); }};
    shape.peers = real_gemm_peers;
    shape.batched = size.batch > 1;
    shape.has_kokkos_peer = list.gpu || size.m <= 32;
    if (list.gpu && shape.batched) shape.variants = {Role::batch_fastest};
    list.shapes.push_back(shape);
  }
}

template <class T>
void add_type(Lister& list) {
  if (list.quick) return add_sizes<T>(list, "main", {{2000, 12, 6, 12}});
  add_sizes<T>(list, "main",
               {{100000, 8, 8, 8},
                {100000, 12, 6, 12},
                {10000, 32, 32, 32},
                {1000, 100, 100, 100},
                {list.gpu ? 64 : 8, 512, 512, 512}});
  const Index n = list.gpu ? 4096 : 2048;
  add_sizes<T>(list, "main", {{1, n, n, n}});
  if (!list.gpu)
    add_sizes<T>(list, "tiny", {{100000, 3, 3, 3}, {100000, 5, 5, 5}, {20000, 16, 16, 16}});
}

}  // namespace

void list_real_gemms(Lister& list) {
  add_type<float>(list);
  add_type<double>(list);
}

}  // namespace kiln::perf
