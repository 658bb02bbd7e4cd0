// NVFP4 weights with several tokens. The reference covers an even spread of tokens and of rows.

#include "suite/nvfp4.hpp"
#include "suite/shapes.hpp"

namespace kiln::perf {
namespace {

Workload nvfp4_gemm_workload(const Machine& machine, Index tokens, Index n, Index k) {
  Workload w;
  w.input_bytes = n * k / nvfp4_block * (nvfp4_block_bytes + 1) + tokens * k * Index{sizeof(half)};
  const Index sets = Workload::sets_for(w.input_bytes);
  const auto weights = random_nvfp4(w, machine, sets, 1, n, k, ScaleLayout::row_major);
  const auto x = w.random<half>(machine, Fill::halves, sets, tokens * k);
  const auto y = w.allocate<half>(machine, sets, tokens * n);
  for (Index set = 0; set < sets; ++set) {
    w.sets.emplace_back(Nvfp4Gemm{row_major(&x(set, 0), tokens, k), weights[set],
                                  row_major(&y(set, 0), tokens, n)});
  }
  w.amount = 2 * static_cast<double>(tokens * n * k);
  w.counts_bytes = false;
  w.unquantized = std::make_shared<Workload>(half_gemm_workload(machine, tokens, n, k));

  const auto p = std::get<Nvfp4Gemm>(w.sets[0]);
  const std::vector<Index> some_tokens = spread(tokens, 100);
  const std::vector<Index> rows = spread(n, 300);
  const support::Product product(static_cast<Index>(some_tokens.size()),
                                 static_cast<Index>(rows.size()), k,
                                 support::doubles(download_rows(machine, p.x, some_tokens)),
                                 download_values(machine, p.w, 0, rows));
  w.reset = [&machine, p] { machine.fill(Fill::halves, p.y.data, p.y.size(), 0); };
  w.judge = [&machine, p, some_tokens, rows, product, n](Role) {
    support::Verdict verdict;
    product.judge(verdict, pick_columns(download_rows(machine, p.y, some_tokens), n, rows).data());
    return outcome_of(verdict);
  };
  return w;
}

}  // namespace

void list_nvfp4_gemms(Lister& list) {
  const auto add = [&](const char* group, const std::string& label, Index m, Index n, Index k) {
    list.shapes.push_back({"gemm", "nvfp4-f16", label, group,
                           [=](const Machine& on) { return nvfp4_gemm_workload(on, m, n, k); }});
    list.shapes.back().peers = nvfp4_gemm_peers;
  };
  for (const Index tokens : {2, 4, 8, 16, 32, 64, 256, 2048}) {
    if (list.quick ? tokens != 16 : !list.gpu && tokens > 256) continue;
    if (list.gpu) {
      add("main", std::to_string(tokens), tokens, 28672, 4096);
      if (tokens >= 16 && tokens <= 64) list.shapes.back().variants = {Role::older};
    } else {
      add("main", joined({tokens, 1792, 4096}), tokens, 1792, 4096);
    }
  }
  if (list.quick || !list.gpu) return;
  for (const Index tokens : {8, 100})
    add("other", joined({tokens, 4096, 14336}), tokens, 4096, 14336);
}

Call on_unquantized(const Workload& workload, const std::function<Call(const Workload&)>& prepare) {
  const Workload& other = *workload.unquantized;
  return [&other, call = prepare(other), next = std::make_shared<std::size_t>()](
             const AnyProblem&) { call(other.sets[(*next)++ % other.sets.size()]); };
}

}  // namespace kiln::perf
