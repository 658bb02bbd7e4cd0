// The reference covers an even spread of rows, with the first and the last.

#include "suite/nvfp4.hpp"
#include "suite/shapes.hpp"

namespace kiln::perf {
namespace {

using support::doubles;

// `X` is the type of an unquantised vector, or void for NVFP4.
template <class X>
Workload gemv_workload(const Machine& machine, Index m, Index k, Index batch, ScaleLayout layout) {
  using Out = std::conditional_t<std::is_void_v<X>, half, X>;
  Workload w;
  const Index row_bytes = k / nvfp4_block * (nvfp4_block_bytes + 1);
  const Index x_bytes = std::is_void_v<X> ? row_bytes : k * Index{sizeof(Out)};
  w.input_bytes = batch * (m * row_bytes + x_bytes);
  const Index sets = Workload::sets_for(w.input_bytes);
  const auto a = random_nvfp4(w, machine, sets, batch, m, k, layout);
  const auto ys = w.allocate<Out>(machine, sets, batch * m);
  const auto y = [=](Index set) { return row_major(&ys(set, 0), batch, m); };
  std::vector<double> first_x;
  if constexpr (std::is_void_v<X>) {
    const auto x = random_nvfp4(w, machine, sets, 1, batch, k, layout);
    for (Index set = 0; set < sets; ++set) {
      w.sets.emplace_back(GemvProblem<Out>{a[set].values, a[set].scales, slice(x[set].values, 0),
                                           slice(x[set].scales, 0), y(set), a[set].scaling,
                                           x[set].scaling});
    }
    first_x = download_values(machine, x[0], 0, spread(batch, batch));
  } else {
    const auto x = w.random<X>(machine, fill_for<X>, sets, batch * k);
    for (Index set = 0; set < sets; ++set)
      w.sets.emplace_back(
          WeightGemvProblem<X, Out>{a[set], row_major(&x(set, 0), batch, k), y(set)});
    first_x = doubles(support::download(machine.target(), x.data, batch * k));
  }
  w.amount = static_cast<double>(w.input_bytes + batch * m * Index{sizeof(Out)});

  w.reset = [&machine, y] { machine.fill(fill_for<Out>, y(0).data, y(0).size(), 0); };
  w.judge = [&machine, first_a = a[0], first_x, y, m, k, batch](Role) {
    const std::vector<Index> rows = spread(m, 300);
    support::Verdict verdict;
    for (Index b = 0; b < batch; ++b) {
      support::Product(static_cast<Index>(rows.size()), 1, k,
                       download_values(machine, first_a, b, rows),
                       {first_x.begin() + b * k, first_x.begin() + (b + 1) * k})
          .judge(verdict, pick_columns(download_rows(machine, y(0), {b}), m, rows).data());
    }
    return outcome_of(verdict);
  };
  return w;
}

template <class X>
void list_gemv(Lister& list, const char* type, ScaleLayout layout) {
  for (const auto& size :
       {std::array<Index, 3>{7168, 16384, 1}, {4096, 7168, 8}, {7168, 2048, 4}}) {
    const Index m = list.gpu ? size[0] : size[0] / 4;
    if (list.quick && size[2] == 8) continue;
    const char* suffix = layout == ScaleLayout::tiled ? "-tiled" : "";
    list.shapes.push_back(
        {"gemv", type, joined({m, size[1], size[2]}) + suffix, "main",
         [=](const Machine& on) { return gemv_workload<X>(on, m, size[1], size[2], layout); }});
    list.compare("limit", "sgemv", "all");
  }
}

void list_gemv(Lister& list) {
  list_gemv<void>(list, "nvfp4", ScaleLayout::row_major);
  if (list.quick) return;
  list_gemv<void>(list, "nvfp4", ScaleLayout::tiled);
  list_gemv<half>(list, "nvfp4-f16", ScaleLayout::row_major);
  if (!list.gpu) return;
  list_gemv<half>(list, "nvfp4-f16", ScaleLayout::tiled);
  list_gemv<bfloat16>(list, "nvfp4-bf16", ScaleLayout::row_major);
  list_gemv<bfloat16>(list, "nvfp4-bf16", ScaleLayout::tiled);
  list_gemv<float>(list, "nvfp4-f32", ScaleLayout::row_major);
}

const Operation gemv_operation("gemv", 40, [](Lister& list) { list_gemv(list); });

}  // namespace
}  // namespace kiln::perf
