// GEMM and GEMV. The reference covers an even spread of rows and columns, with the first and the
// last.

#include "suite/workload.hpp"
#include "workloads/sample.hpp"

namespace kiln::perf {

using support::doubles;

template <class T>
Workload gemm_workload(const Machine& machine, Index m, Index n, Index k, bool column_major) {
  constexpr Fill fill = std::is_same_v<T, half> ? Fill::halves : Fill::bfloats;
  Workload w;
  const Index sets = Workload::sets_for(2 * (m + n) * k);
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

Workload gemv_workload(const Machine& machine, Index m, Index k, Index batch) {
  using Byte = std::uint8_t;
  Workload w;
  const Index blocks = batch * k / nvfp4_block;
  const Index input_bytes = (m + 1) * blocks * (nvfp4_block_bytes + 1);
  const Index sets = Workload::sets_for(input_bytes);
  const auto a_values = w.random<Byte>(machine, Fill::bytes, sets, m * blocks * nvfp4_block_bytes);
  const auto a_scales = w.random<Byte>(machine, Fill::scales, sets, m * blocks);
  const auto x_values = w.random<Byte>(machine, Fill::bytes, sets, blocks * nvfp4_block_bytes);
  const auto x_scales = w.random<Byte>(machine, Fill::scales, sets, blocks);
  const auto y = w.allocate<half>(machine, sets, batch * m);
  for (Index set = 0; set < sets; ++set) {
    w.sets.emplace_back(Gemv{row_major(&a_values(set, 0), batch, m, k / 2),
                             row_major(&a_scales(set, 0), batch, m, k / nvfp4_block),
                             row_major(&x_values(set, 0), batch, k / 2),
                             row_major(&x_scales(set, 0), batch, k / nvfp4_block),
                             row_major(&y(set, 0), batch, m)});
  }
  w.amount = static_cast<double>(input_bytes + 2 * batch * m);

  const Gemv p = std::get<Gemv>(w.sets[0]);
  w.reset = [&machine, p] { machine.fill(Fill::halves, p.y.data, p.y.size(), 0); };
  w.judge = [&machine, p, m, k, batch](Role) {
    const auto dequantize = [&](const auto& values, const auto& scales,
                                const std::vector<Index>& rows) {
      return support::dequantize(download_rows(machine, values, rows),
                                 download_rows(machine, scales, rows));
    };
    const std::vector<Index> rows = spread(m, 300);
    support::Verdict verdict;
    for (Index b = 0; b < batch; ++b) {
      support::Product(static_cast<Index>(rows.size()), 1, k,
                       dequantize(slice(p.a_values, b), slice(p.a_scales, b), rows),
                       dequantize(p.x_values, p.x_scales, {b}))
          .judge(verdict, pick_columns(download_rows(machine, p.y, {b}), m, rows).data());
    }
    return outcome_of(verdict);
  };
  return w;
}

}  // namespace kiln::perf
