#pragma once

// The portable row of a complex operation. Its copies are team policies, and each real step is
// dispatched as a call of its own, so it may reach a hand-written kernel or a vendor's BLAS.

#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/induced/steps.hpp>

namespace kiln::portable {

template <class Body>
struct VisitEntry {
  induced::Entries entries;
  Body body;

  KOKKOS_INLINE_FUNCTION void operator()(Index index) const {
    const Index line = index / entries.fastest();
    entries.visit(body, line / entries.middle(), line % entries.middle(),
                  index % entries.fastest());
  }
};

template <class Place>
struct Machine {
  static constexpr induced::Limits limits =
      std::is_same_v<Place, Threads> ? induced::host_limits : induced::gpu_limits;
  static constexpr bool has_own_kernels = false;

  const Place& place;
  const Options& options;

  template <class Problem>
  std::size_t workspace_bytes(const Problem& problem) const {
    return dispatch::query(place, problem, options).workspace_bytes;
  }

  template <class Problem>
  void run(const Problem& problem) const {
    dispatch::run(place, problem, options);
  }

  template <class Body>
  void for_each(const char* label, const induced::Entries& entries, const Body& body) const {
    if constexpr (std::is_same_v<Place, Threads>) {
      for_each_line(label, entries, body);
    } else {
      for_each_thread(label, place, options, entries.size(), VisitEntry<Body>{entries, body});
    }
  }

 private:
  // A thread takes whole lines. Those of a single triangle are dealt out in turn.
  template <class Body>
  void for_each_line(const char* label, const induced::Entries& entries, const Body& body) const {
    constexpr Index least_share = 1024;
    const Index lines = entries.size() / entries.fastest();
    const Index threads =
        std::min({Index{place.count()}, lines, detail::ceil_div(entries.size(), least_share)});
    const Index shares = entries.batch < threads ? std::min(lines, 8 * threads) : threads;
    place.for_each(label, threads, [=](Index thread) {
      const Body own = body;
      for (Index share = thread; share < shares; share += threads)
        visit_lines(entries, lines * share / shares, lines * (share + 1) / shares, own);
    });
  }

  template <class Body>
  static void visit_lines(const induced::Entries& entries, Index first, Index end,
                          const Body& body) {
    const Index length = entries.fastest();
    Index slow = first / entries.middle();
    Index mid = first % entries.middle();
    for (Index line = first; line < end; ++line) {
      const bool by_rows = entries.order == induced::Entries::by_rows;
      const bool ends_at_diagonal = (entries.triangle == Triangle::lower) == by_rows;
      const Index from = entries.is_triangle && !ends_at_diagonal ? mid : 0;
      const Index to = entries.is_triangle && ends_at_diagonal ? mid + 1 : length;
      if (by_rows) {
        for (Index j = from; j < to; ++j) body(slow, mid, j);
      } else if (entries.order == induced::Entries::by_columns) {
        for (Index i = from; i < to; ++i) body(slow, i, mid);
      } else {
        for (Index at = 0; at < length; ++at) body(at, mid, slow);
      }
      if (++mid < entries.middle()) continue;
      mid = 0;
      ++slow;
    }
  }
};

struct InducedTeams {
  template <class Place, class Problem>
  static std::size_t workspace_bytes(const Place& place, const Problem& p, const Options& options) {
    Machine<Place> machine{place, options};
    const induced::Tally tally = induced::tally_of(machine, p);
    return tally.own + tally.calls;
  }

  template <class Place, class Problem>
  static void run(const Place& place, const Problem& p, const Options& options) {
    Machine<Place> machine{place, options};
    std::shared_ptr<void> memory;
    const induced::Tally tally = induced::tally_of(machine, p);
    if (tally.grows && options.workspace != nullptr)
      dispatch::borrow(place, options.workspace, Workspace::Part::scratch, tally.calls);
    if (tally.own > 0)
      memory = dispatch::borrow(place, options.workspace, Workspace::Part::induced, tally.own);
    induced::run_in(machine, memory.get(), p);
  }
};

template <class Op>
struct Teams<ops::Complex<Op>> : InducedTeams {};

}  // namespace kiln::portable
