// Every contender solves with the same column-major factors, which Kiln makes.

#include "suite/sample.hpp"
#include "suite/shapes.hpp"
#include "support/cholesky_reference.hpp"

namespace kiln::perf {
namespace {

template <class T>
Workload solve_workload(const Machine& machine, Index batch, Index n, Index columns) {
  const Target& target = machine.target();
  Workload w;
  const auto matrices = [&](T* data, Index width) {
    return transposed(row_major(data, batch, width, n));
  };
  const auto a = matrices(w.allocate<T>(machine, 1, batch * n * n).data, n);
  const auto l = matrices(w.random<T>(machine, fill_for<T>, 1, a.size()).data, n);
  const auto given =
      matrices(w.random<T>(machine, fill_for<T>, 1, batch * n * columns).data, columns);
  const auto b = matrices(w.allocate<T>(machine, 1, given.size()).data, columns);
  machine.gram(l.data, a.data, batch, n);
  target.run(CholeskyProblem<T>{a, l, slice(w.allocate<int>(machine, 1, batch), 0), Triangle::lower,
                                OtherTriangle::zero},
             nullptr);

  w.sets = {CholeskySolveProblem<T>{l, b}};
  w.amount = 2 * static_cast<double>(l.size() * columns);
  w.counts_bytes = false;
  w.input_bytes = (l.size() + b.size()) * Index{sizeof(T)};
  w.one_by_one = true;
  w.reset = [&target, given, b] {
    target.copy(b.data, given.data, b.size() * sizeof(T), support::Direction::within);
  };
  // These matrices need no more than the rule's floor.
  w.judge = [&machine, a, given, b, batch, n, columns](Role /*any*/) {
    Outcome outcome;
    const std::vector<Index> picked = spread(columns, 3);
    for (const Index matrix : spread(batch, n <= 128 ? 32 : 2)) {
      const auto columns_of = [&](const Strided<T, 3>& all) {
        return download_rows(machine, transposed(slice(all, matrix)), picked);
      };
      const double error = support::backward_error(
          support::download(machine.target(), slice(a, matrix).data, n * n).data(), n,
          columns_of(b).data(), columns_of(given).data(), static_cast<Index>(picked.size()));
      if (std::isnan(error)) return Outcome{error, false};
      outcome.error = std::max(outcome.error, error);
    }
    outcome.meets_rule = outcome.error <= support::allowed_residual<T>(0.0);
    return outcome;
  };
  return w;
}

template <class T>
void list_solve(Lister& list, const char* type) {
  const auto add = [&](const char* group, const std::vector<std::array<Index, 3>>& sizes) {
    for (const auto& size : sizes) {
      const Index batch = list.gpu || size[1] <= 128 ? size[0] : detail::ceil_div(size[0], 10);
      const Index n = list.gpu ? size[1] : std::min<Index>(size[1], 2048);
      list.shapes.push_back(
          {"solve", type, joined({batch, n, size[2]}), group,
           [=](const Machine& on) { return solve_workload<T>(on, batch, n, size[2]); }});
      list.shapes.back().batched = batch > 1;
    }
  };
  if (list.quick) return add("batched", {{4096, 32, 1}});
  add("batched", {{100000, 7, 1},
                  {50000, 11, 1},
                  {10000, 30, 1},
                  {4096, 32, 1},
                  {1024, 64, 1},
                  {1000, 100, 1},
                  {256, 128, 1}});
  add("single", {{1, 8192, 1}, {1, 8192, 256}});
  add("other", {{640, 512, 1}, {256, 128, 32}, {1, 1024, 1024}});
}

const Operation solve_operation("solve", 20, [](Lister& list) {
  list_solve<float>(list, "f32");
  list_solve<double>(list, "f64");
});

}  // namespace
}  // namespace kiln::perf
