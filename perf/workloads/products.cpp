// GEMM and GEMV. The reference covers an even spread of rows and columns, with the first and the
// last.

#include "suite/workload.hpp"
#include "workloads/sample.hpp"

namespace kiln::perf {

using support::doubles;

template <class T>
Workload gemm_workload(const Machine& machine, Index m, Index n, Index k, bool column_major) {
  constexpr Fill fill = fill_for<T>;
  Workload w;
  w.input_bytes = (m + n) * k * Index{sizeof(T)};
  const Index sets = Workload::sets_for(w.input_bytes);
  const auto a = w.random<T>(machine, fill, sets, m * k);
  const auto b = w.random<T>(machine, fill, sets, n * k);
  const auto c = w.allocate<T>(machine, sets, m * n);
  const auto matrix = [column_major](T& first, Index height, Index width) {
    return column_major ? transposed(row_major(&first, width, height))
                        : row_major(&first, height, width);
  };
  for (Index set = 0; set < sets; ++set) {
    w.sets.emplace_back(GemmProblem<T, T>{
        matrix(a(set, 0), m, k), transposed(matrix(b(set, 0), n, k)), matrix(c(set, 0), m, n)});
  }
  w.amount = 2 * static_cast<double>(m * n * k);
  w.counts_bytes = false;

  const auto p = std::get<GemmProblem<T, T>>(w.sets[0]);
  const std::vector<Index> rows = spread(m, 100);
  const std::vector<Index> columns = spread(n, 300);
  const support::Product product(static_cast<Index>(rows.size()),
                                 static_cast<Index>(columns.size()), k,
                                 doubles(download_rows(machine, p.a, rows)),
                                 doubles(download_rows(machine, transposed(p.b), columns)));
  w.reset = [&machine, p] { machine.fill(fill, p.c.data, p.c.size(), 0); };
  w.judge = [&machine, p, rows, columns, product, n](Role) {
    support::Verdict verdict;
    product.judge(verdict, pick_columns(download_rows(machine, p.c, rows), n, columns).data());
    return outcome_of(verdict);
  };
  return w;
}

template Workload gemm_workload<half>(const Machine&, Index, Index, Index, bool);
template Workload gemm_workload<bfloat16>(const Machine&, Index, Index, Index, bool);

namespace {

using Byte = std::uint8_t;

// Sets of random NVFP4, each a batch of matrices.
std::vector<Nvfp4Array<const Byte>> random_nvfp4(Workload& w, const Machine& machine, Index sets,
                                                 Index batch, Index m, Index k,
                                                 ScaleLayout layout) {
  const bool tiled = layout == ScaleLayout::tiled;
  const Index lines = tiled ? 1 : m;
  const Index width = tiled ? tiled_scale_bytes(m, k) : k / nvfp4_block;
  const auto values = w.random<Byte>(machine, Fill::bytes, sets, batch * m * k / 2);
  const auto scales = w.random<Byte>(machine, Fill::scales, sets, batch * lines * width);
  std::vector<Nvfp4Array<const Byte>> arrays(sets);
  for (Index set = 0; set < sets; ++set) {
    arrays[set] = {row_major(&values(set, 0), batch, m, k / 2),
                   row_major(&scales(set, 0), batch, lines, width),
                   {{}, layout}};
  }
  return arrays;
}

std::vector<double> download_values(const Machine& machine, const Nvfp4Array<const Byte>& q,
                                    Index member, const std::vector<Index>& rows) {
  const auto stored = slice(q.scales, member);
  const std::vector<Byte> all = support::download(machine.target(), stored.data, stored.size());
  std::vector<Byte> scales;
  for (const Index row : rows) {
    for (Index block = 0; block < q.blocks(); ++block) {
      scales.push_back(all[q.is_tiled() ? support::tiled_position(row, block, q.blocks())
                                        : row * q.blocks() + block]);
    }
  }
  return support::dequantize(download_rows(machine, slice(q.values, member), rows), scales);
}

}  // namespace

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

template Workload gemv_workload<void>(const Machine&, Index, Index, Index, ScaleLayout);
template Workload gemv_workload<half>(const Machine&, Index, Index, Index, ScaleLayout);
template Workload gemv_workload<bfloat16>(const Machine&, Index, Index, Index, ScaleLayout);
template Workload gemv_workload<float>(const Machine&, Index, Index, Index, ScaleLayout);

}  // namespace kiln::perf
