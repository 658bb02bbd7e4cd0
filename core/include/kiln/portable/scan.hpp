#pragma once

// Sums each chunk, scans those sums the same way, then scans each chunk from its carry. No team
// waits for another, so teams need not run at the same time.

#include <kiln/portable/sum.hpp>
#include <kiln/team/scan.hpp>

namespace kiln::portable {

template <class In, class Out, class Total, class Acc>
struct ScanChunk {
  using Scratch = team::ScanScratch<Acc>;
  static constexpr int width = team::chunk_lanes;

  ScanProblem<In, Out, Total> p;
  const Acc* carries;
  Index last_chunk;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index chunk,
                                         Scratch& scratch) const {
    const Index first = chunk * team::chunk_size;
    const Acc total = team::scan(member, p.kind, segment(p.x, first, team::chunk_size),
                                 segment(p.y, first, team::chunk_size),
                                 carries == nullptr ? Acc{0} : carries[chunk], scratch);
    if (p.total != nullptr && chunk == last_chunk && member.team_rank() == 0) {
      *p.total = detail::convert<Total>(total);
    }
  }
};

template <class Out, class Total>
using ScanAccumulator =
    detail::Accumulator<std::conditional_t<(sizeof(Total) > sizeof(Out)), Total, Out>>;

// Each chunk starts from its carry. A single chunk need have none.
template <class Exec, class In, class Out, class Total, class Acc>
void scan_chunks(const Exec& exec, const Options& options, const ScanProblem<In, Out, Total>& p,
                 const Acc* carries) {
  if constexpr (detail::is_host<Exec>) {
    if (const host::Loops* loops = detail::backend::host_loops(options))
      return on_host::scan_chunks<Acc>(exec, *loops, p, carries);
  }
  const Index chunks = chunk_count(p.x.size());
  for_each_task("kiln::scan::chunks", exec, options, chunks,
                ScanChunk<In, Out, Total, Acc>{p, carries, chunks - 1});
}

struct Scan {
  static constexpr const char* name = "kiln::portable::scan";

  template <class Exec, class In, class Out, class Total>
  static void run(const Exec& exec, const ScanProblem<In, Out, Total>& p, const Options& options) {
    const auto partial =
        borrow_partial_sums<ScanAccumulator<Out, Total>>(exec, options, p.x.size());
    level(exec, p, options, partial.get());
  }

 private:
  template <class Exec, class In, class Out, class Total, class Acc>
  static void level(const Exec& exec, const ScanProblem<In, Out, Total>& p, const Options& options,
                    Acc* carries) {
    const Index chunks = chunk_count(p.x.size());
    if (chunks > 1) {
      sum_chunks(exec, options, p.x, carries);
      const auto sums = row_major(carries, chunks);
      level(exec, ScanProblem<Acc, Acc>{ScanKind::exclusive, sums, sums}, options,
            carries + chunks);
    }
    scan_chunks(exec, options, p, chunks > 1 ? carries : nullptr);
  }
};

}  // namespace kiln::portable
