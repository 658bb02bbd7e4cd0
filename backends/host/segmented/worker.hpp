#pragma once

// A thread as the worker of ops/segmented/runs.hpp. Contiguous floats and doubles go straight to
// the microkernels, and other numbers through a buffer. Integers add in any order, so they are left
// to the compiler.

#include "segmented/microkernels.hpp"
#include "sum/conversions.hpp"

namespace kiln::host {

template <class Acc, bool = detail::is_real<Acc>>
class Worker {
 public:
  explicit Worker(Simd /*simd*/) {}

  bool leads() const { return true; }

  template <class Run>
  Acc sum(const Run& terms) const {
    Acc total = 0;
    for (Index i = 0; i < terms.size(); ++i) total += terms(i);
    return total;
  }

  template <class Run, class Out>
  Acc scan(const Run& terms, Acc carry, const detail::Prefixes<Out>& out) const {
    for (Index i = 0; i < terms.size(); ++i) {
      const Acc term = terms(i);
      out.put(i, carry, term);
      carry += term;
    }
    return carry;
  }
};

template <class Acc>
class Worker<Acc, true> {
 public:
  explicit Worker(Simd simd)
      : runs_(get<SegmentMicrokernels<Acc>>(built_for<SegmentFamily>(simd))),
        conversions_(built_for<SumFamily>(simd)) {}

  bool leads() const { return true; }

  Acc sum(const detail::SumsAndRest<Acc>& terms) const {
    return detail::SerialWorker<Acc>{}.sum(terms);
  }

  template <class In, int Factors>
  Acc sum(const detail::Terms<Acc, In, Factors>& terms) const {
    const auto& x = terms.factor[0];
    const auto& y = terms.factor[Factors - 1];
    if constexpr (std::is_same_v<In, Acc>) {
      if (x.stride[0] == 1 && y.stride[0] == 1)
        return runs_.sum(x.data, Factors == 2 ? y.data : nullptr, x.size());
    }
    detail::PairwiseStream<Acc> stream;
    stream.clear();
    for (Index first = 0; first < x.size(); first += buffer_size) {
      Acc buffers[Factors][buffer_size];
      for (int i = 0; i < Factors; ++i)
        widen(conversions_, segment(terms.factor[i], first, buffer_size), buffers[i]);
      stream.add(runs_.sum(buffers[0], Factors == 2 ? buffers[Factors - 1] : nullptr,
                           segment(x, first, buffer_size).size()));
    }
    return stream.total();
  }

  template <class In, class Out>
  Acc scan(const detail::Terms<Acc, In>& terms, Acc carry, const detail::Prefixes<Out>& out) const {
    const auto& x = terms.factor[0];
    if constexpr (std::is_same_v<In, Acc> && std::is_same_v<Out, Acc>) {
      if (x.stride[0] == 1 && out.y.stride[0] == 1)
        return scan(x.data, out.y.data, x.size(), carry, out);
    }
    detail::PrefixStream<Acc> stream(carry);
    for (Index first = 0; first < x.size(); first += buffer_size) {
      Acc buffer[buffer_size];
      const Index count = segment(x, first, buffer_size).size();
      widen(conversions_, segment(x, first, count), buffer);
      const Acc sum = count == buffer_size ? runs_.sum(buffer, nullptr, count) : 0;
      carry = scan(buffer, buffer, count, carry, out);
      narrow(conversions_, buffer, segment(out.y, first, count));
      if (count == buffer_size) carry = stream.add(sum);
    }
    return carry;
  }

 private:
  static constexpr Index buffer_size = 1024;

  template <class Out>
  Acc scan(const Acc* x, Acc* y, Index n, Acc carry, const detail::Prefixes<Out>& out) const {
    if (n == 0) return carry;
    const Acc last = out.kind == ScanKind::exclusive ? x[n - 1] : 0;
    carry = runs_.scan(out.kind, x, y, n, carry);
    if (out.total != nullptr) *out.total = detail::convert<Out>(y[n - 1] + last);
    return carry;
  }

  const SegmentMicrokernels<Acc>& runs_;
  const SumFamily& conversions_;
};

}  // namespace kiln::host
