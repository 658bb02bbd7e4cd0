// Turns the lengths of a sparse matrix's rows into CSR offsets. The lengths fit 32 bits, but their
// total does not.

#include <cstdint>
#include <cstdio>
#include <kiln/scan.hpp>

constexpr std::int64_t rows = 1000000;

bool run(const Kokkos::DefaultExecutionSpace& exec) {
  // A lower triangle: row i has i + 1 entries.
  const Kokkos::View<std::int32_t*> counts("counts", rows);
  const Kokkos::RangePolicy<> each_row(exec, 0, rows);
  Kokkos::parallel_for(
      "count", each_row, KOKKOS_LAMBDA(int i) { counts(i) = i + 1; });

  // The total goes straight into the last offset.
  const Kokkos::View<std::int64_t*> offsets("offsets", rows + 1);
  kiln::exclusive_scan(exec, counts,
                       Kokkos::subview(offsets, Kokkos::make_pair(std::int64_t{0}, rows)),
                       Kokkos::subview(offsets, rows));

  const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, offsets);
  int wrong = 0;
  for (std::int64_t i = 0; i <= rows; ++i) wrong += found(i) == i * (i + 1) / 2 ? 0 : 1;
  std::printf("%lld entries; %d offsets are wrong\n", static_cast<long long>(found(rows)), wrong);
  return wrong == 0;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run(Kokkos::DefaultExecutionSpace{}) ? 0 : 1;
}
