#pragma once

// The sum and the scans, with a team for each chunk.

#include <kiln/dispatch/teams.hpp>
#include <kiln/induced/teams.hpp>
#include <kiln/ops/sum/complex.hpp>
#include <kiln/ops/sum/levels.hpp>
#include <kiln/team/scan.hpp>
#include <kiln/team/sum.hpp>

namespace kiln::portable {

template <class In, class Out>
struct SumChunk {
  using Scratch = team::SumScratch<detail::Accumulator<Out>>;
  static constexpr int width = team::chunk_lanes;

  Strided<const In, 1> x;
  Out* sums;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index chunk,
                                         Scratch& scratch) const {
    const auto sum =
        team::sum(member, segment(x, chunk * team::chunk_size, team::chunk_size), scratch);
    if (member.team_rank() == 0) sums[chunk] = detail::finish_sum<Out>(sum);
  }
};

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

template <class Exec>
struct ChunkPasses {
  const Exec& exec;
  const Options& options;

  template <class In, class Out>
  void sum_chunks(const Strided<const In, 1>& x, Out* sums) const {
    for_each_task("kiln::sum::chunks", exec, options, team::chunk_count(x.size()),
                  SumChunk<In, Out>{x, sums});
  }

  template <class In, class Out, class Total, class Acc>
  void scan_chunks(const ScanProblem<In, Out, Total>& p, const Acc* carries) const {
    const Index chunks = team::chunk_count(p.x.size());
    for_each_task("kiln::scan::chunks", exec, options, chunks,
                  ScanChunk<In, Out, Total, Acc>{p, carries, chunks - 1});
  }
};

struct InLevels {
  template <class Problem>
  static std::size_t workspace_bytes(const Problem& p) {
    return detail::levels_bytes(p);
  }

  template <class Exec, class Problem>
  static void run(const Exec& exec, const Problem& p, const Options& options) {
    std::shared_ptr<void> memory;
    if (const std::size_t bytes = workspace_bytes(p); bytes > 0)
      memory = dispatch::borrow(exec, options.workspace, Workspace::Part::scratch, bytes);
    detail::run_levels(ChunkPasses<Exec>{exec, options}, p, memory.get());
  }
};

template <>
struct Teams<ops::Sum> : InLevels {};
template <>
struct Teams<ops::Scan> : InLevels {};
template <>
struct Teams<ops::ScanPass> : InLevels {};

}  // namespace kiln::portable
