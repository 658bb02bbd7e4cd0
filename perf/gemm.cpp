// The reference covers an even spread of rows and columns, with the first and the
// last.

#include "suite/sample.hpp"
#include "suite/shapes.hpp"

namespace kiln::perf {
namespace {

using support::doubles;

// c = a·bᵀ, with all three matrices in the same layout.
template <class T>
Workload gemm_workload(const Machine& machine, Index m, Index n, Index k, bool column_major,
                       bool isolated = false) {
  constexpr Fill fill = fill_for<T>;
  Workload w;
  w.input_bytes = (m + n) * k * Index{sizeof(T)};
  w.isolated = isolated;
  const Index sets = isolated ? 1 : Workload::sets_for(w.input_bytes);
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

template <class T>
void list_other_form(Lister& list, const char* type, bool column_major) {
  for (const Index m : {1, 16, 64, 128, 192, 256, 972, 2053, 8192}) {
    const auto make = [=](const Machine& on) {
      return gemm_workload<T>(on, m, 28672, 4096, column_major);
    };
    list.shapes.push_back({"gemm",
                           type,
                           std::to_string(m) + (column_major ? "-column-major" : ""),
                           column_major ? "column-major" : "main",
                           make,
                           {},
                           false});
  }
}

void list_gemm(Lister& list) {
  const auto add = [&](const char* group, const std::string& label, Index m, Index n, Index k) {
    list.shapes.push_back({"gemm", "f16", label, group, [=](const Machine& on) {
                             return gemm_workload<half>(on, m, n, k, false);
                           }});
    list.compare("kokkos-kernels", "sgemm",
                 list.gpu  ? "all"
                 : m <= 16 ? "M <= 16"
                 : m < 256 ? "16 < M < 256"
                           : "M >= 256");
  };
  const auto add_whole = [&](const char* group, Index m, Index n, Index k) {
    add(group, joined({m, n, k}), m, n, k);
  };
  std::vector<Index> rows = {1, 2, 4, 7, 8, 15, 16, 24, 32, 35, 40, 48, 56, 64, 70};
  for (Index m = 72; m <= 256; m += 8) rows.push_back(m);
  rows.insert(rows.end(), {972, 2053, 2379, 8192});
  if (!list.gpu) rows = {1, 16, 64, 256, 972};
  if (list.quick) rows = {16, 256};
  for (const Index m : rows) {
    if (list.gpu) {
      add("main", std::to_string(m), m, 28672, 4096);
      if (m == 1 || m == 16 || m == 64 || m == 256 || m == 2053 || m == 8192)
        list.shapes.back().variants = {Role::older};
    } else {
      add_whole("main", m, 1792, 4096);
    }
  }
  if (list.quick) return;
  if (list.gpu) add_whole("other", 4096, 4096, 4096);
  add_whole("other", 16, 4096, 14336);
  add_whole("other", 128, 6144, 4096);
  add_whole("other", 1000, 1000, 1000);
  if (!list.gpu) return;
  list_other_form<bfloat16>(list, "bf16", false);
  list_other_form<half>(list, "f16", true);
}

// Every other shape has extents that are uniform up to 12,000, and so large. The rest have extents
// from 16 on that are uniform in their logarithms.
void list_isolated(Lister& list) {
  const auto add = [&](const char* group, Index m, Index n, Index k) {
    list.shapes.push_back({"gemm", "f16-alone", joined({m, n, k}), group, [=](const Machine& on) {
                             return gemm_workload<half>(on, m, n, k, false, true);
                           }});
    list.shapes.back().vendor_only = true;
  };
  for (const Index n : {128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192})
    add("square", n, n, n);
  for (Index shape = 0; shape < 60; ++shape) {
    const bool odd = shape >= 40;
    const auto extent = [&](Index axis) {
      const double u =
          0x1p-53 * static_cast<double>(support::random_bits(list.seed, 3 * shape + axis) >> 11);
      const auto size = static_cast<Index>(shape % 2 == 0 ? 16 + 11984 * u : 16 * std::pow(750, u));
      return odd ? size | 1 : size / 8 * 8;
    };
    add(odd ? "odd" : "random", extent(0), extent(1), extent(2));
  }
}

const Operation gemm_operation("gemm", 30, [](Lister& list) {
  list_gemm(list);
  if (list.gpu && !list.quick) list_isolated(list);
  list_nvfp4_gemms(list);
  list_real_gemms(list);
});

}  // namespace

Workload half_gemm_workload(const Machine& machine, Index m, Index n, Index k) {
  return gemm_workload<half>(machine, m, n, k, false);
}

}  // namespace kiln::perf
