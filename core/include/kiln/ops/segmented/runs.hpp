#pragma once

// A run is some neighbouring terms of one row or segment. A worker, which may be a thread or a
// warp, sums or scans it alone:
//   leads()                   whether this thread stores what the whole worker has found
//   sum(terms)                in the order of base/pairwise.hpp
//   scan(terms, carry, out)   in that order too. It returns the prefix that follows the last term.

#include <kiln/base/pairwise.hpp>
#include <kiln/ops/segmented/problem.hpp>

namespace kiln::detail {

struct Span {
  Index row, first, size;

  KILN_FUNCTION Span from(Index skipped) const { return {row, first + skipped, size - skipped}; }
};

template <class T>
KILN_FUNCTION Strided<T, 1> part_of(const Strided<T, 2>& x, const Span& span) {
  return {x.data + span.row * x.stride[0] + span.first * x.stride[1], {span.size}, {x.stride[1]}};
}

// The elements of a vector, or with two factors their products, each rounded before it is added.
template <class Acc, class In, int Factors = 1>
struct Terms {
  Strided<const In, 1> factor[Factors];

  KILN_FUNCTION Index size() const { return factor[0].extent[0]; }

  KILN_FUNCTION Acc operator()(Index i) const { return of(factor[0](i), factor[Factors - 1](i)); }

  static KILN_FUNCTION Acc of(In x, [[maybe_unused]] In y) {
    if constexpr (Factors == 1) {
      return convert<Acc>(x);
    } else {
      return ieee::unfused_product(convert<Acc>(x), convert<Acc>(y));
    }
  }
};

// Some sums of whole subtrees, and then that of the terms after them.
template <class Acc>
struct SumsAndRest {
  Strided<const Acc, 1> sums;
  Acc rest;

  KILN_FUNCTION Index size() const { return sums.extent[0] + 1; }
  KILN_FUNCTION Acc operator()(Index i) const { return i < sums.extent[0] ? sums(i) : rest; }
};

// Where a run's prefixes go. `total` is null unless the run ends its segment.
template <class Out>
struct Prefixes {
  ScanKind kind;
  Strided<Out, 1> y;
  Out* total = nullptr;

  template <class Acc>
  KILN_FUNCTION void put(Index i, Acc before, Acc term) const {
    const Acc through = ieee::add(before, term);
    y(i) = convert<Out>(kind == ScanKind::inclusive ? through : before);
    if (total != nullptr && i == y.extent[0] - 1) *total = convert<Out>(through);
  }
};

// A thread, for a run of up to `Count` terms from `first` on. All its loads are in flight at once.
template <class Acc, int Count>
struct ShortWorker {
  KILN_FUNCTION bool leads() const { return true; }

  template <class Run>
  KILN_FUNCTION Acc sum(const Run& terms, Index first = 0) const {
    const auto count = static_cast<int>(smaller(Count, terms.size() - first));
    return pairwise_sum<Count>([&](int i) { return i < count ? terms(first + i) : Acc{0}; });
  }

  // Returns the sum, and moves `carry` past the terms.
  template <class Run, class Out>
  KILN_FUNCTION Acc scan_from(Index first, const Run& terms, Acc& carry,
                              const Prefixes<Out>& out) const {
    const auto count = static_cast<int>(smaller(Count, terms.size() - first));
    Acc values[Count];
    KILN_UNROLL
    for (int i = 0; i < Count; ++i) values[i] = i < count ? terms(first + i) : Acc{0};
    return pairwise_scan<Count>(values, carry, [&](int i, Acc before) {
      if (i < count) out.put(first + i, before, values[i]);
      if (i == count) carry = before;
    });
  }
};

// A thread, for a run of any length.
template <class Acc>
struct SerialWorker {
  static constexpr int step = 8;

  KILN_FUNCTION bool leads() const { return true; }

  template <class Run>
  KILN_FUNCTION Acc sum(const Run& terms) const {
    PairwiseStream<Acc> stream;
    stream.clear();
    for (Index first = 0; first < terms.size(); first += step)
      stream.add(ShortWorker<Acc, step>{}.sum(terms, first));
    return stream.total();
  }

  template <class Run, class Out>
  KILN_FUNCTION Acc scan(const Run& terms, Acc carry, const Prefixes<Out>& out) const {
    PrefixStream<Acc> stream(carry);
    for (Index first = 0; first < terms.size(); first += step) {
      const Acc sum = ShortWorker<Acc, step>{}.scan_from(first, terms, carry, out);
      if (first + step <= terms.size()) carry = stream.add(sum);
    }
    return carry;
  }
};

}  // namespace kiln::detail
