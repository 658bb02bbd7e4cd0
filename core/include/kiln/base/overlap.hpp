#pragma once

// Whether strided arrays share memory. Comparing address ranges alone would refuse legal calls,
// such as two columns or two blocks of one matrix, so this searches for a shared byte.

#include <algorithm>
#include <array>
#include <kiln/base/strided.hpp>
#include <numeric>

namespace kiln::detail {

// Decides whether a target equals Σ stepᵢ·cᵢ + slack for integers cᵢ and slack within given ranges.
class OffsetSearch {
 public:
  OffsetSearch(Index slack_low, Index slack_high) : slack_{1, slack_low, slack_high} {}

  void add(Index step, Index low, Index high) {
    if (step == 0 || (low == 0 && high == 0)) return;
    int at = 0;
    while (at < count_ && terms_[at].step > step) ++at;
    if (at == count_ || terms_[at].step != step) {
      for (int i = count_++; i > at; --i) terms_[i] = terms_[i - 1];
      terms_[at] = {step, 0, 0};
    }
    terms_[at].low += low;
    terms_[at].high += high;
  }

  // Nested layouts take a few steps. A search that outruns its budget answers no.
  bool reaches(Index target, int first = 0) {
    if (first == count_) return slack_.low <= target && target <= slack_.high;
    const Term& term = terms_[first];
    Index rest_low = slack_.low;
    Index rest_high = slack_.high;
    Index divisor = term.step;
    for (int i = first + 1; i < count_; ++i) {
      rest_low += terms_[i].step * terms_[i].low;
      rest_high += terms_[i].step * terms_[i].high;
      divisor = std::gcd(divisor, terms_[i].step);
    }
    if (floor_div(target - slack_.low, divisor) * divisor < target - slack_.high) return false;

    const Index last = std::min(term.high, floor_div(target - rest_low, term.step));
    for (Index c = std::max(term.low, -floor_div(rest_high - target, term.step)); c <= last; ++c) {
      if (--budget_ < 0) return false;
      if (reaches(target - c * term.step, first + 1)) return true;
    }
    return false;
  }

 private:
  struct Term {
    Index step, low, high;
  };

  static Index floor_div(Index a, Index b) { return a / b - (a % b < 0 ? 1 : 0); }

  std::array<Term, 6> terms_{};  // Largest step first; two arrays of rank 3 at most.
  Term slack_;
  int count_ = 0;
  int budget_ = 1 << 16;
};

// The address after an array's last byte.
template <class T, int Rank>
std::uintptr_t end_of(const Strided<T, Rank>& a) {
  Index last = 0;
  for (int i = 0; i < Rank; ++i) last += a.stride[i] * (a.extent[i] - 1);
  return reinterpret_cast<std::uintptr_t>(a.data) + (last + 1) * sizeof(T);
}

// Whether the elements lie in the order of their indices, taken from one end or the other.
template <class T, int Rank>
bool is_nested(const Strided<T, Rank>& a, bool last_fastest) {
  Index span = 1;
  for (int step = 0; step < Rank; ++step) {
    const int i = last_fastest ? Rank - 1 - step : step;
    if (a.extent[i] > 1 && a.stride[i] < span) return false;
    span += a.stride[i] * (a.extent[i] - 1);
  }
  return true;
}

template <class T, int RankA, class U, int RankB>
bool overlap(const Strided<T, RankA>& a, const Strided<U, RankB>& b) {
  static_assert(RankA <= 3 && RankB <= 3);
  if (a.size() == 0 || b.size() == 0) return false;
  if (end_of(a) <= reinterpret_cast<std::uintptr_t>(b.data) ||
      end_of(b) <= reinterpret_cast<std::uintptr_t>(a.data))
    return false;
  constexpr Index a_bytes = sizeof(T);
  constexpr Index b_bytes = sizeof(U);
  OffsetSearch search(1 - b_bytes, a_bytes - 1);
  for (int i = 0; i < RankA; ++i) search.add(a.stride[i] * a_bytes, 0, a.extent[i] - 1);
  for (int i = 0; i < RankB; ++i) search.add(b.stride[i] * b_bytes, 1 - b.extent[i], 0);
  return search.reaches(reinterpret_cast<std::intptr_t>(b.data) -
                        reinterpret_cast<std::intptr_t>(a.data));
}

// Whether two different indices name one element.
template <class T, int Rank>
bool overlaps_itself(const Strided<T, Rank>& a) {
  if (a.size() == 0 || is_nested(a, true) || is_nested(a, false)) return false;
  for (int differing = 0; differing < Rank; ++differing) {
    if (a.extent[differing] == 1) continue;
    OffsetSearch search(0, 0);
    search.add(a.stride[differing], 1, a.extent[differing] - 1);
    for (int i = differing + 1; i < Rank; ++i)
      search.add(a.stride[i], 1 - a.extent[i], a.extent[i] - 1);
    if (search.reaches(0)) return true;
  }
  return false;
}

// Whether every index names the same bytes in both arrays, which have equal extents.
template <class T, class U, int Rank>
bool coincide(const Strided<T, Rank>& a, const Strided<U, Rank>& b) {
  for (int i = 0; i < Rank; ++i) {
    if (a.extent[i] > 1 && a.stride[i] != b.stride[i]) return false;
  }
  return sizeof(T) == sizeof(U) && static_cast<const void*>(a.data) == b.data;
}

}  // namespace kiln::detail
