#pragma once

// The one order in which every path sums: elements 0 + 1, 2 + 3 and so on, then those sums in the
// same way, with zeros past the end. Any aligned run of 2ᵏ elements is a subtree, so a path may cut
// the work at whichever power of two suits it.

#include <algorithm>
#include <kiln/base/strided.hpp>
#include <kiln/base/types.hpp>

namespace kiln::detail {

// Of `element(first)` and the `Count - 1` after it.
template <int Count, class Element>
KILN_FUNCTION auto pairwise_sum(const Element& element, int first = 0) {
  static_assert(Count > 0 && (Count & (Count - 1)) == 0);
  if constexpr (Count == 1) {
    return element(first);
  } else {
    return ieee::add(pairwise_sum<Count / 2>(element, first),
                     pairwise_sum<Count / 2>(element, first + Count / 2));
  }
}

// The same for terms that come one at a time. It has no constructor, so that it may live in shared
// memory: start with `clear`.
template <class Acc>
class PairwiseStream {
 public:
  KILN_FUNCTION void clear() { count_ = 0; }

  // A term may stand for 2^level of them, if it comes after a multiple of that many.
  KILN_FUNCTION void add(Acc term, int level = 0) {
    const std::uint64_t terms = std::uint64_t{1} << level;
    for (; (count_ >> level & 1) != 0; ++level) term = ieee::add(subtree_[level], term);
    subtree_[level] = term;
    count_ += terms;
  }

  KILN_FUNCTION Acc total() const {
    Acc sum = 0;
    for (int level = 0; count_ >> level != 0; ++level) {
      if ((count_ >> level & 1) != 0) sum = ieee::add(subtree_[level], sum);
    }
    return sum;
  }

 private:
  Acc subtree_[63];  // A finished subtree for each bit that is set in the count.
  std::uint64_t count_;
};

// The scan of rows and segments goes down the same tree (G. E. Blelloch, Prefix Sums and Their
// Applications): a left subtree gets its parent's carry, and a right one that plus the left one's
// sum. Calls `put(i, the prefix before values[i])`, and returns the sum of the values.
template <int Count, class Acc, class Put>
KILN_FUNCTION Acc pairwise_scan(const Acc* values, Acc carry, const Put& put, int first = 0) {
  if constexpr (Count == 1) {
    put(first, carry);
    return values[first];
  } else {
    const Acc left = pairwise_scan<Count / 2>(values, carry, put, first);
    return ieee::add(
        left, pairwise_scan<Count / 2>(values, ieee::add(carry, left), put, first + Count / 2));
  }
}

// The same for subtrees of one size that come one at a time.
template <class Acc>
class PrefixStream {
 public:
  explicit KILN_FUNCTION PrefixStream(Acc carry) : next_(carry) {}

  // Returns the carry of the next.
  KILN_FUNCTION Acc add(Acc sum) {
    int level = 0;
    for (; (count_ >> level & 1) != 0; ++level) {
      sum = ieee::add(subtree_[level], sum);
      next_ = carry_[level];
    }
    subtree_[level] = sum;
    carry_[level] = next_;
    ++count_;
    return next_ = ieee::add(next_, sum);
  }

 private:
  Acc subtree_[48], carry_[48];  // For each bit that is set in the count.
  Acc next_;
  std::uint64_t count_ = 0;
};

// Removes the two things that a path could still choose: the sign of a zero, which depends on how
// many zeros pad the tree, and the bits of a NaN, which depend on the processor.
template <class Out, class Acc>
KILN_FUNCTION Out finish_sum(Acc sum) {
  if constexpr (is_real<Acc>) {
    constexpr auto infinity = ieee::infinity_bits<Acc>;
    const auto bits = ieee::bits_of(sum);
    const auto magnitude = bits << 1 >> 1;
    const auto settled = magnitude > infinity ? infinity | infinity >> 1
                         : magnitude == 0     ? 0
                                              : bits;
    sum = ieee::from_bits<Acc>(settled);
  }
  return convert<Out>(sum);
}

template <class Out, class Acc>
KILN_FUNCTION Out finish_sum(complex<Acc> sum) {
  return {finish_sum<Real<Out>>(sum.re), finish_sum<Real<Out>>(sum.im)};
}

}  // namespace kiln::detail

namespace kiln::team {

/// `sum` and `scan` take up to `chunk_size` elements, as `chunk_lanes` shares of `chunk_depth`.
inline constexpr int chunk_lanes = 128;
inline constexpr int chunk_depth = 16;
inline constexpr int chunk_size = chunk_lanes * chunk_depth;

// An empty vector still has one chunk, which writes the result.
inline Index chunk_count(Index n) { return std::max<Index>(1, detail::ceil_div(n, chunk_size)); }

}  // namespace kiln::team
