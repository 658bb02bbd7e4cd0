#pragma once

// The chunks of a sum or a scan. Contiguous floats and doubles go straight to the loops, and other
// numbers through a buffer. Integers add in any order, so they are left to the compiler.

#include <kiln/base/chunk.hpp>
#include <kiln/base/pairwise.hpp>
#include <kiln/portable/host/crew.hpp>

namespace kiln::portable::on_host {

using team::chunk_size;

// Calls `body(first, count)` on each team's chunks.
template <class Exec, class Body>
void for_each_stretch(const char* label, const Exec& exec, Index n, const Body& body) {
  const Index chunks = team::chunk_count(n);
  Launcher<Exec>(exec, Crew::without_rooms(detail::threads_of(exec), chunks))
      .for_each_share(label, chunks,
                      [=](Index first, Index count, void* /*room*/) { body(first, count); });
}

template <class In, class Acc>
void widen(const host::Loops& loops, const Strided<const In, 1>& x, Acc* to) {
  if constexpr (detail::is_16_bit<In> && std::is_same_v<Acc, float>) {
    loops.get<host::ConversionLoops<In>>().widen(x, to);
  } else {
    for (Index i = 0; i < x.size(); ++i) to[i] = detail::convert<Acc>(x(i));
  }
}

template <class Acc, class Out>
void narrow(const host::Loops& loops, const Acc* from, const Strided<Out, 1>& y) {
  if constexpr (detail::is_16_bit<Out> && std::is_same_v<Acc, float>) {
    loops.get<host::ConversionLoops<Out>>().narrow(from, y);
  } else {
    for (Index i = 0; i < y.size(); ++i) y(i) = detail::convert<Out>(from[i]);
  }
}

template <class Acc, class In>
Acc sum_chunk(const host::Loops& loops, const Strided<const In, 1>& x) {
  if constexpr (detail::is_real<Acc>) {
    const auto& vectors = loops.get<host::VectorLoops<Acc>>();
    if constexpr (std::is_same_v<In, Acc>) {
      if (x.stride[0] == 1) return vectors.sum_chunk(x.data, x.size());
    }
    Acc buffer[chunk_size];
    widen(loops, x, buffer);
    return vectors.sum_chunk(buffer, x.size());
  } else {
    Acc sum = 0;
    for (Index i = 0; i < x.size(); ++i) sum += detail::convert<Acc>(x(i));
    return sum;
  }
}

template <class Exec, class In, class Out>
void sum_chunks(const Exec& exec, const host::Loops& loops, const Strided<const In, 1>& x,
                Out* sums) {
  for_each_stretch("kiln::sum::chunks", exec, x.size(), [=, &loops](Index first, Index count) {
    for (Index chunk = first; chunk < first + count; ++chunk) {
      sums[chunk] = detail::finish_sum<Out>(
          sum_chunk<detail::Accumulator<Out>>(loops, segment(x, chunk * chunk_size, chunk_size)));
    }
  });
}

// Returns the last inclusive sum.
template <class In, class Out, class Acc>
Acc scan_stretch(const host::Loops& loops, ScanKind kind, const Strided<const In, 1>& x,
                 const Strided<Out, 1>& y, const Acc* carries, [[maybe_unused]] bool bypass) {
  Acc total = *carries;
  if constexpr (detail::is_real<Acc>) {
    const auto& vectors = loops.get<host::VectorLoops<Acc>>();
    if constexpr (std::is_same_v<In, Acc> && std::is_same_v<Out, Acc>) {
      if (x.stride[0] == 1 && y.stride[0] == 1)
        return vectors.scan_chunks(kind, x.data, y.data, x.size(), carries, bypass);
    }
    for (Index first = 0; first < x.size(); first += chunk_size) {
      Acc buffer[chunk_size];
      const auto part = segment(x, first, chunk_size);
      widen(loops, part, buffer);
      total = vectors.scan_chunks(kind, buffer, buffer, part.size(), carries++, false);
      narrow(loops, buffer, segment(y, first, chunk_size));
    }
  } else {
    for (Index i = 0; i < x.size(); ++i) {
      const Acc before = total;
      total += detail::convert<Acc>(x(i));
      y(i) = detail::convert<Out>(kind == ScanKind::exclusive ? before : total);
    }
  }
  return total;
}

// A single chunk has no `carries`.
template <class Acc, class Exec, class In, class Out, class Total>
void scan_chunks(const Exec& exec, const host::Loops& loops, const ScanProblem<In, Out, Total>& p,
                 const Acc* carries) {
  // An output that outruns the caches is written past them, which saves reading it first.
  constexpr Index cached_bytes = 16 << 20;
  const Index n = p.x.size();
  const bool bypass =
      n * Index{sizeof(Out)} > cached_bytes && static_cast<const void*>(p.x.data) != p.y.data;
  for_each_stretch("kiln::scan::chunks", exec, n, [=, &loops](Index first, Index count) {
    const Acc zero = 0;
    const Acc total =
        scan_stretch(loops, p.kind, segment(p.x, first * chunk_size, count * chunk_size),
                     segment(p.y, first * chunk_size, count * chunk_size),
                     carries == nullptr ? &zero : carries + first, bypass);
    if (p.total != nullptr && (first + count) * chunk_size >= n)
      *p.total = detail::convert<Total>(total);
  });
}

}  // namespace kiln::portable::on_host
