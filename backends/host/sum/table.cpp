// The chunks of a sum or a scan. Contiguous floats and doubles go straight to the microkernels, and
// other numbers through a buffer. Integers add in any order, so they are left to the compiler.

#include <kiln/ops/sum/levels.hpp>

#include "runtime/launcher.hpp"
#include "sum/conversions.hpp"

namespace kiln::host {
namespace {

using team::chunk_size;

template <class Acc, class In>
Acc sum_chunk(const SumFamily& microkernels, const Strided<const In, 1>& x) {
  if constexpr (detail::is_real<Acc>) {
    const auto& vectors = get<VectorMicrokernels<Acc>>(microkernels);
    if constexpr (std::is_same_v<In, Acc>) {
      if (x.stride[0] == 1) return vectors.sum_chunk(x.data, x.size());
    }
    Acc buffer[chunk_size];
    widen(microkernels, x, buffer);
    return vectors.sum_chunk(buffer, x.size());
  } else {
    Acc sum = 0;
    for (Index i = 0; i < x.size(); ++i) sum += detail::convert<Acc>(x(i));
    return sum;
  }
}

// Returns the last inclusive sum.
template <class In, class Out, class Acc>
Acc scan_stretch(const SumFamily& microkernels, ScanKind kind, const Strided<const In, 1>& x,
                 const Strided<Out, 1>& y, const Acc* carries, [[maybe_unused]] bool bypass) {
  Acc total = *carries;
  if constexpr (detail::is_real<Acc>) {
    const auto& vectors = get<VectorMicrokernels<Acc>>(microkernels);
    if constexpr (std::is_same_v<In, Acc> && std::is_same_v<Out, Acc>) {
      if (x.stride[0] == 1 && y.stride[0] == 1)
        return vectors.scan_chunks(kind, x.data, y.data, x.size(), carries, bypass);
    }
    for (Index first = 0; first < x.size(); first += chunk_size) {
      Acc buffer[chunk_size];
      const auto part = segment(x, first, chunk_size);
      widen(microkernels, part, buffer);
      total = vectors.scan_chunks(kind, buffer, buffer, part.size(), carries++, false);
      narrow(microkernels, buffer, segment(y, first, chunk_size));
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

class ChunkPasses {
 public:
  explicit ChunkPasses(const Queue& queue)
      : queue_(queue), microkernels_(built_for<SumFamily>(queue.device.simd)) {}

  template <class In, class Out>
  void sum_chunks(const Strided<const In, 1>& x, Out* sums) const {
    for_each_stretch("kiln::sum::chunks", x.size(),
                     [=, &microkernels = microkernels_](Index first, Index count) {
                       for (Index chunk = first; chunk < first + count; ++chunk) {
                         sums[chunk] = detail::finish_sum<Out>(sum_chunk<detail::Accumulator<Out>>(
                             microkernels, segment(x, chunk * chunk_size, chunk_size)));
                       }
                     });
  }

  template <class In, class Out, class Total, class Acc>
  void scan_chunks(const ScanProblem<In, Out, Total>& p, const Acc* carries) const {
    // An output that outruns the caches is written past them, which saves reading it first.
    constexpr Index cached_bytes = 16 << 20;
    const Index n = p.x.size();
    const bool bypass =
        n * Index{sizeof(Out)} > cached_bytes && static_cast<const void*>(p.x.data) != p.y.data;
    for_each_stretch(
        "kiln::scan::chunks", n, [=, &microkernels = microkernels_](Index first, Index count) {
          const Acc zero = 0;
          const Acc total = scan_stretch(microkernels, p.kind,
                                         segment(p.x, first * chunk_size, count * chunk_size),
                                         segment(p.y, first * chunk_size, count * chunk_size),
                                         carries == nullptr ? &zero : carries + first, bypass);
          if (p.total != nullptr && (first + count) * chunk_size >= n)
            *p.total = detail::convert<Total>(total);
        });
  }

 private:
  // Calls `body(first, count)` on each thread's chunks.
  template <class Body>
  void for_each_stretch(const char* label, Index n, const Body& body) const {
    const Index chunks = team::chunk_count(n);
    const Index threads = std::min<Index>(queue_.device.threads, chunks);
    queue_.threads.for_each(label, threads, [=](Index thread) {
      const Index first = chunks * thread / threads;
      body(first, chunks * (thread + 1) / threads - first);
    });
  }

  const Queue& queue_;
  const SumFamily& microkernels_;
};

template <class Op>
Plan plan(Any<Op> problem, const Device& /*device*/) {
  return Plan::accept(problem.visit([](const auto& p) { return detail::levels_bytes(p); }));
}

template <class Op>
void launch(Any<Op> problem, const Plan& plan, const Queue& queue) {
  const std::shared_ptr<void> memory = borrow(plan, queue);
  problem.visit([&](const auto& p) { detail::run_levels(ChunkPasses(queue), p, memory.get()); });
}

}  // namespace

template <>
Table<ops::Sum> table<ops::Sum>() {
  return one_row<ops::Sum, plan, launch>();
}

template <>
Table<ops::Scan> table<ops::Scan>() {
  return one_row<ops::Scan, plan, launch>();
}

template <>
Table<ops::ScanPass> table<ops::ScanPass>() {
  return one_row<ops::ScanPass, plan, launch>();
}

}  // namespace kiln::host
