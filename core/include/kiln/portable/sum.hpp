#pragma once

// Sums chunks, then chunks of those sums, until one is left.

#include <kiln/detail/backends.hpp>
#include <kiln/portable/host/vectors.hpp>
#include <kiln/portable/launch.hpp>
#include <kiln/team/sum.hpp>

namespace kiln::portable {

using team::chunk_count;

// Room for the chunk sums of every level but the last.
template <class Acc, class Exec>
std::shared_ptr<Acc> borrow_partial_sums(const Exec& exec, const Options& options, Index n) {
  std::size_t count = 0;
  for (n = chunk_count(n); n > 1; n = chunk_count(n)) count += static_cast<std::size_t>(n);
  if (count == 0) return nullptr;
  return std::static_pointer_cast<Acc>(detail::backend::borrow(
      exec, options.workspace, Workspace::Part::scratch, count * sizeof(Acc)));
}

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

template <class Exec, class In, class Out>
void sum_chunks(const Exec& exec, const Options& options, const Strided<const In, 1>& x,
                Out* sums) {
  if constexpr (detail::is_host<Exec>) {
    if (const host::Loops* loops = detail::backend::host_loops(options))
      return on_host::sum_chunks(exec, *loops, x, sums);
  }
  for_each_task("kiln::sum::chunks", exec, options, chunk_count(x.size()),
                SumChunk<In, Out>{x, sums});
}

struct Sum {
  static constexpr const char* name = "kiln::portable::sum";

  template <class Exec, class In, class Out>
  static void run(const Exec& exec, const SumProblem<In, Out>& p, const Options& options) {
    const auto partial = borrow_partial_sums<detail::Accumulator<Out>>(exec, options, p.x.size());
    level(exec, p, options, partial.get());
  }

 private:
  template <class Exec, class In, class Out, class Acc>
  static void level(const Exec& exec, const SumProblem<In, Out>& p, const Options& options,
                    Acc* sums) {
    const Index chunks = chunk_count(p.x.size());
    if (chunks == 1) return sum_chunks(exec, options, p.x, p.result);
    sum_chunks(exec, options, p.x, sums);
    level(exec, SumProblem<Acc, Out>{row_major(sums, chunks), p.result}, options, sums + chunks);
  }
};

}  // namespace kiln::portable
