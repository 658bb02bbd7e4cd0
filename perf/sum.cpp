// Sum and scan. x starts `offset` elements past an aligned address.

#include "suite/shapes.hpp"

namespace kiln::perf {
namespace {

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

template <class T>
std::string type_name() {
  if (std::is_same_v<T, bfloat16>) return "bf16";
  const char* kind = !std::is_integral_v<T> ? "f" : std::is_signed_v<T> ? "i" : "u";
  return kind + std::to_string(8 * sizeof(T));
}

template <class In, class Out>
Shape vector(const char* operation, Index n, Index offset) {
  const auto make =
      operation == std::string_view("sum") ? sum_workload<In, Out> : scan_workload<In, Out>;
  Shape shape{operation, type_name<In>() + (std::is_same_v<In, Out> ? "" : "-" + type_name<Out>()),
              std::to_string(n) + (offset == 0 ? "" : "-offset"), "main",
              [=](const Machine& on) { return make(on, n, offset); }};
  shape.alone = shape.type != "f32" || offset != 0;
  return shape;
}

// On a GPU the largest size also has the other types, and inputs that are not aligned.
void list_vectors(Lister& list, const char* operation, Index first, Index last) {
  for (Index n = first; n <= (list.quick ? 16 * first : last); n *= list.quick ? 16 : 2)
    list.shapes.push_back(vector<float, float>(operation, n, 0));
  list.compare("kokkos", operation == std::string_view("sum") ? "limit" : "kokkos", "the largest");
  if (list.quick || !list.gpu) return;
  support::SumTypes::for_each([&](auto types) {
    using In = typename decltype(types)::Input;
    using Out = typename decltype(types)::Output;
    if (!std::is_same_v<In, float> || !std::is_same_v<Out, float>)
      list.shapes.push_back(vector<In, Out>(operation, last, 0));
    if (std::is_same_v<In, Out>) list.shapes.push_back(vector<In, Out>(operation, last, 1));
  });
}
const Operation sum_operation("sum", 50, [](Lister& list) {
  list_vectors(list, "sum", 1638400, 52428800);
  list_rows_and_segments(list, "sum");
});

const Operation scan_operation("scan", 60, [](Lister& list) {
  list_vectors(list, "scan", 1 << 18, list.gpu ? 1 << 28 : 1 << 26);
  list_rows_and_segments(list, "scan");
});

}  // namespace
}  // namespace kiln::perf
