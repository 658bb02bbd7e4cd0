#pragma once

// A sum or a scan in levels of chunks, free of Kokkos. No chunk waits for another, so they need not
// run at the same time. The `Passes` over the chunks are a backend's:
//   sum_chunks(x, sums)
//   scan_chunks(problem, carries)  Each chunk starts from its carry. A single one has none.

#include <kiln/base/pairwise.hpp>
#include <kiln/ops/scan/problem.hpp>

namespace kiln::detail {

using team::chunk_count;

// For the chunk sums of every level but the last.
template <class Acc>
std::size_t levels_bytes(Index n) {
  std::size_t count = 0;
  for (n = chunk_count(n); n > 1; n = chunk_count(n)) count += static_cast<std::size_t>(n);
  return count * sizeof(Acc);
}

template <class In, class Out>
std::size_t levels_bytes(const SumProblem<In, Out>& p) {
  return levels_bytes<Accumulator<Out>>(p.x.size());
}

template <class In, class Out, class Total>
std::size_t levels_bytes(const ScanProblem<In, Out, Total>& p) {
  return levels_bytes<ScanAccumulator<Out, Total>>(p.x.size());
}

template <class Problem>
std::size_t levels_bytes(const ScanPass<Problem>& /*p*/) {
  return 0;
}

// Sums chunks, then chunks of those sums, until one is left.
template <class Passes, class In, class Out>
void run_levels(const Passes& passes, const SumProblem<In, Out>& p, void* memory) {
  using Acc = Accumulator<Out>;
  const Index chunks = chunk_count(p.x.size());
  if (chunks == 1) return passes.sum_chunks(p.x, p.result);
  Acc* const sums = static_cast<Acc*>(memory);
  passes.sum_chunks(p.x, sums);
  run_levels(passes, SumProblem<Acc, Out>{row_major(sums, chunks), p.result}, sums + chunks);
}

// Reduce-then-scan: sums each chunk, scans those sums the same way, and then scans each chunk from
// its carry.
template <class Passes, class In, class Out, class Total>
void run_levels(const Passes& passes, const ScanProblem<In, Out, Total>& p, void* memory) {
  using Acc = ScanAccumulator<Out, Total>;
  const Index chunks = chunk_count(p.x.size());
  Acc* const carries = chunks > 1 ? static_cast<Acc*>(memory) : nullptr;
  if (chunks > 1) {
    passes.sum_chunks(p.x, carries);
    const auto sums = row_major(carries, chunks);
    run_levels(passes, ScanProblem<Acc, Acc>{ScanKind::exclusive, sums, sums}, carries + chunks);
  }
  passes.scan_chunks(p, carries);
}

template <class Passes, class Problem>
void run_levels(const Passes& passes, const ScanPass<Problem>& p, void* /*memory*/) {
  p.is_first ? passes.sum_chunks(p.scan.x, p.chunks) : passes.scan_chunks(p.scan, p.chunks);
}

}  // namespace kiln::detail
