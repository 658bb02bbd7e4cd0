// Sums and scans by row and by segment, and the dot product, all in float.

#include "suite/sample.hpp"
#include "suite/shapes.hpp"

namespace kiln::perf {
namespace {

// With segments, there is one row.
struct Vectors {
  Index rows, n;
  bool segments = false;

  std::string label() const {
    return segments ? std::to_string(n) + "-segments" : joined({rows, n});
  }

  // Where each starts in x. The lengths of segments are log-uniform from 1 to 2²⁰.
  std::vector<int> starts() const {
    std::vector<int> all = {0};
    for (Index at = 0; at < rows * n; all.push_back(static_cast<int>(at))) {
      const double uniform =
          static_cast<double>(support::random_bits(20, all.size()) >> 11) * 0x1p-53;
      at = std::min(rows * n, at + (segments ? static_cast<Index>(std::exp2(20 * uniform)) : n));
    }
    return all;
  }
};

// x has a row for each set.
struct Inputs {
  std::vector<int> starts;
  Strided<float, 2> x;
  Offsets offsets;

  Inputs(Workload& w, const Machine& machine, const Vectors& v) : starts(v.starts()) {
    w.input_bytes = v.rows * v.n * Index{sizeof(float)};
    x = w.random<float>(machine, Fill::floats, Workload::sets_for(w.input_bytes), v.rows * v.n);
    if (!v.segments) return;
    const auto held = slice(w.allocate<int>(machine, 1, count() + 1), 0);
    machine.target().copy(held.data, starts.data(), starts.size() * sizeof(int),
                          support::Direction::upload);
    offsets = held;
  }

  Index count() const { return static_cast<Index>(starts.size()) - 1; }

  // `judge(terms, vector)` gives the verdict on each of a spread of the vectors.
  template <class Judge>
  Outcome worst(const Target& target, const Judge& judge) const {
    Outcome outcome;
    for (const Index at : spread(count(), count() > 8 ? 64 : 2)) {
      const support::Verdict verdict =
          judge(support::download(target, x.data + starts[at], starts[at + 1] - starts[at]), at);
      outcome = {verdict.error <= outcome.error ? outcome.error : verdict.error,
                 outcome.meets_rule && verdict.wrong == 0};
    }
    return outcome;
  }
};

Workload sums_workload(const Machine& machine, const Vectors& v) {
  Workload w;
  const Inputs in(w, machine, v);
  const auto results = w.allocate<float>(machine, in.x.extent[0], in.count());
  for (Index set = 0; set < in.x.extent[0]; ++set)
    w.sets.emplace_back(
        RowSums{row_major(&in.x(set, 0), v.rows, v.n), slice(results, set), in.offsets});
  w.amount = static_cast<double>(w.input_bytes + in.count() * sizeof(float));
  w.reset = [&machine, results] { machine.fill(Fill::floats, results.data, results.extent[1], 0); };
  w.judge = [&target = machine.target(), in, results](Role /*any*/) {
    return in.worst(target, [&](const std::vector<float>& terms, Index at) {
      return support::judge_sum(terms, support::download(target, results.data + at, 1)[0]);
    });
  };
  return w;
}

Workload scans_workload(const Machine& machine, const Vectors& v) {
  Workload w;
  const Inputs in(w, machine, v);
  const auto y = w.allocate<float>(machine, in.x.extent[0], in.x.extent[1]);
  for (Index set = 0; set < in.x.extent[0]; ++set) {
    w.sets.emplace_back(RowScans{ScanKind::inclusive, row_major(&in.x(set, 0), v.rows, v.n),
                                 row_major(&y(set, 0), v.rows, v.n), in.offsets});
  }
  w.amount = 2 * static_cast<double>(w.input_bytes);
  w.reset = [&machine, y] { machine.fill(Fill::floats, y.data, y.extent[1], 0); };
  w.judge = [&target = machine.target(), in, y](Role /*any*/) {
    return in.worst(target, [&](const std::vector<float>& terms, Index at) {
      return support::judge_scan(
          terms,
          support::download(target, y.data + in.starts[at], static_cast<Index>(terms.size())),
          true);
    });
  };
  return w;
}

Workload dot_workload(const Machine& machine, Index n) {
  Workload w;
  w.input_bytes = 2 * n * Index{sizeof(float)};
  const Index sets = Workload::sets_for(w.input_bytes);
  const auto x = w.random<float>(machine, Fill::floats, sets, n);
  const auto y = w.random<float>(machine, Fill::floats, sets, n);
  const auto result = w.allocate<float>(machine, sets, 1);
  for (Index set = 0; set < sets; ++set)
    w.sets.emplace_back(Dot{segment(x, set, 1), segment(y, set, 1), slice(result, set)});
  w.amount = static_cast<double>(w.input_bytes);
  support::ExactSum exact;
  const std::vector<float> left = support::download(machine.target(), x.data, n);
  const std::vector<float> right = support::download(machine.target(), y.data, n);
  for (Index i = 0; i < n; ++i) exact.add(double{left[i]} * right[i]);
  w.reset = [&machine, result] { machine.fill(Fill::floats, result.data, 1, 0); };
  w.judge = [&target = machine.target(), exact, result](Role /*any*/) {
    support::Verdict verdict;
    exact.judge(verdict, 0, support::download(target, result.data, 1)[0]);
    return outcome_of(verdict);
  };
  return w;
}

const Operation dot_operation("dot", 55, [](Lister& list) {
  const Index n = list.quick ? 1 << 22 : 1 << 26;
  list.shapes.push_back({"dot", "f32", std::to_string(n), "main",
                         [=](const Machine& on) { return dot_workload(on, n); }});
});

}  // namespace

void list_rows_and_segments(Lister& list, const char* operation) {
  const bool sums = operation == std::string_view("sum");
  std::vector<Vectors> all = {
      {4194304, 8}, {262144, 128}, {4096, 8192}, {8, 4194304}, {1, 33554432, true}};
  if (list.quick) all = {{32768, 128}, {1, 4194304, true}};
  for (const Vectors& v : all) {
    list.shapes.push_back(
        {operation, "f32", v.label(), v.segments ? "segments" : "rows",
         [=](const Machine& on) { return (sums ? sums_workload : scans_workload)(on, v); }});
    list.shapes.back().peers = sums ? row_sum_peers : row_scan_peers;
  }
}

}  // namespace kiln::perf
