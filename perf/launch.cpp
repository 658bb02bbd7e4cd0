// Calls so small that only their host time counts. Inputs are constant, so answers are exact.

#include "suite/shapes.hpp"

namespace kiln::perf {
namespace {

class Tiny {
 public:
  explicit Tiny(const Machine& machine) : machine_(machine) {
    workload.times_host = true;
    workload.reset = [] {};
  }

  template <class T, class... Extents>
  Strided<T, sizeof...(Extents)> filled(double value, Extents... extents) {
    const auto array =
        row_major(workload.allocate<T>(machine_, 1, (extents * ...)).data, extents...);
    const std::vector<T> values(array.size(), support::from_double<T>(value));
    machine_.target().copy(array.data, values.data(), values.size() * sizeof(T),
                           support::Direction::upload);
    return array;
  }

  template <class T, int Rank>
  Workload ending_in(double expected, const Strided<T, Rank>& output, const AnyProblem& problem) {
    workload.sets = {problem};
    workload.amount = static_cast<double>(output.size() * sizeof(T));
    workload.judge = [&target = machine_.target(), output, expected](Role /*any*/) {
      const double last =
          support::doubles(support::download(target, output.data, output.size())).back();
      return Outcome{std::abs(last - expected), last == expected};
    };
    return workload;
  }

  Workload workload;

 private:
  const Machine& machine_;
};

Workload launch_workload(const Machine& machine, const std::string& function) {
  constexpr Index n = 64;
  Tiny t(machine);
  if (function == "sum" || function == "scan") {
    const auto x = t.filled<float>(1, n);
    const auto y = t.filled<float>(0, function == "sum" ? 1 : n);
    if (function == "sum") return t.ending_in(n, y, Sum{x, y.data});
    return t.ending_in(n, y, Scan{ScanKind::inclusive, x, y});
  }
  if (function == "gemm") {
    const auto c = t.filled<half>(0, n, n);
    return t.ending_in(n, c, Gemm{t.filled<half>(1, n, n), transposed(t.filled<half>(1, n, n)), c});
  }
  if (function == "gemv") {
    const auto y = t.filled<half>(0, 1, n);
    return t.ending_in(n, y,
                       GemvProblem<half>{t.filled<std::uint8_t>(0x22, 1, n, n / 2),
                                         t.filled<std::uint8_t>(0x38, 1, n, n / 16),
                                         t.filled<std::uint8_t>(0x22, 1, n / 2),
                                         t.filled<std::uint8_t>(0x38, 1, n / 16), y});
  }
  // As a matrix this fails at its second pivot. As a factor it solves ones into a first unit
  // vector.
  const auto ones = t.filled<float>(1, 8, 4, 4);
  if (function == "cholesky") {
    const auto info = t.filled<int>(0, 8);
    return t.ending_in(2, info,
                       CholeskyProblem<float>{ones, t.filled<float>(0, 8, 4, 4), info,
                                              Triangle::lower, OtherTriangle::zero});
  }
  const auto out = t.filled<float>(1, 8, function == "solve" ? 4 : 1, 1);
  t.workload.reset = [&target = machine.target(), ones, out] {
    target.copy(out.data, ones.data, out.size() * sizeof(float), support::Direction::within);
  };
  if (function == "solve") return t.ending_in(0, out, CholeskySolveProblem<float>{ones, out});
  return t.ending_in(0, out, CholeskyLogdetProblem<float>{ones, row_major(out.data, 8)});
}

void list_launch(Lister& list) {
  for (const char* function : {"cholesky", "solve", "logdet", "gemm", "gemv", "sum", "scan"}) {
    list.shapes.push_back({"launch", "tiny", function, function,
                           [=](const Machine& on) { return launch_workload(on, function); }});
  }
}

const Operation launch_operation("launch", 90, [](Lister& list) {
  if (list.gpu) list_launch(list);
});

}  // namespace
}  // namespace kiln::perf
