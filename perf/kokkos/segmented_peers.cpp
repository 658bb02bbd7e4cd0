// Row sums, row scans and the dot product as a Kokkos application writes them: the faster of a
// thread and a team for each row.

#include "kokkos/machine.hpp"
#include "suite/measure.hpp"

namespace kiln::perf {
namespace {

using support::Exec;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>;
using Teams = Kokkos::TeamPolicy<Exec>;

struct Rows {
  const float* x;
  float* out;
  const int* offsets;
  int n, count;

  KOKKOS_INLINE_FUNCTION int start(int row) const {
    return offsets == nullptr ? row * n : offsets[row];
  }
};

template <class Problem>
Rows rows_of(const Problem& p, float* out) {
  return {p.x.data, out, offsets_of(p), static_cast<int>(p.x.extent[1]),
          static_cast<int>(vectors_in(p))};
}

struct AddRows : Rows {
  explicit AddRows(const AnyProblem& any)
      : Rows(rows_of(std::get<RowSums>(any), std::get<RowSums>(any).results.data)) {}

  KOKKOS_INLINE_FUNCTION void operator()(int row) const {
    float sum = 0;
    for (int i = start(row), end = start(row + 1); i < end; ++i) sum += x[i];
    out[row] = sum;
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Teams::member_type& member) const {
    const int row = member.league_rank();
    float sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(member, start(row), start(row + 1)),
        [&](int i, float& part) { part += x[i]; }, sum);
    if (member.team_rank() == 0) out[row] = sum;
  }
};

struct ScanRows : Rows {
  explicit ScanRows(const AnyProblem& any)
      : Rows(rows_of(std::get<RowScans>(any), std::get<RowScans>(any).y.data)) {}

  KOKKOS_INLINE_FUNCTION void operator()(int row) const {
    float sum = 0;
    for (int i = start(row), end = start(row + 1); i < end; ++i) out[i] = sum += x[i];
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Teams::member_type& member) const {
    const int first = start(member.league_rank());
    Kokkos::parallel_scan(Kokkos::TeamThreadRange(member, start(member.league_rank() + 1) - first),
                          [&](int i, float& sum, bool final) {
                            sum += x[first + i];
                            if (final) out[first + i] = sum;
                          });
  }
};

struct AddProducts {
  const float *x, *y;

  KOKKOS_INLINE_FUNCTION void operator()(int i, float& sum) const { sum += x[i] * y[i]; }
};

template <class Functor>
Contender by_rows(const char* peers, const Machine& machine, const Exec& exec) {
  const Call threads = [exec](const AnyProblem& any) {
    Kokkos::parallel_for("rows", Range(exec, 0, Functor(any).count), Functor(any));
  };
  const Call teams = [exec](const AnyProblem& any) {
    Kokkos::parallel_for("rows", Teams(exec, Functor(any).count, Kokkos::AUTO), Functor(any));
  };
  return {peers, "kokkos", Role::kokkos, [=, &machine](const Workload& workload) {
            // A GPU's thread would take seconds over a long row.
            const bool is_long = machine.is_gpu() && Functor(workload.sets[0]).n > 1024;
            return is_long ? teams : fastest(machine, workload, {threads, teams});
          }};
}

}  // namespace

void add_segmented_peers(Machine& machine, const Exec& exec) {
  machine.contenders.push_back(by_rows<AddRows>(row_sum_peers, machine, exec));
  machine.contenders.push_back(by_rows<ScanRows>(row_scan_peers, machine, exec));
  const auto dot = [exec](const AnyProblem& any) {
    const Dot& p = std::get<Dot>(any);
    Kokkos::parallel_reduce("dot", Range(exec, 0, static_cast<int>(p.x.size())),
                            AddProducts{p.x.data, p.y.data},
                            Kokkos::View<float, Exec, Kokkos::MemoryUnmanaged>(p.results.data));
  };
  machine.contenders.push_back(
      {"dot", "kokkos", Role::kokkos, [dot](const Workload& /*any*/) { return Call(dot); }});
}

}  // namespace kiln::perf
