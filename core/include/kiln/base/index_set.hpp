#pragma once

#include <kiln/base/function.hpp>

namespace kiln {

/// Some rows or columns of a matrix: those from `begin` up to `end` that lie in block `place`, or
/// in every `period`-th block after it.
struct IndexSet {
  int begin = 0;
  int end = 0;
  int block = 1;
  int period = 1;
  int place = 0;

  /// How many of them come before `index`.
  KILN_FUNCTION int position(int index) const { return from_zero(clamp(index)) - from_zero(begin); }

  KILN_FUNCTION int size() const { return position(end); }

  /// The one at a position below `size()`.
  KILN_FUNCTION int at(int i) const {
    if (period == 1) return begin + i;
    i += from_zero(begin);
    return (i / block * period + place) * block + i % block;
  }

  /// Those from the index `first` up to `last`.
  KILN_FUNCTION IndexSet within(int first, int last) const {
    return {clamp(first), clamp(last < first ? first : last), block, period, place};
  }

  /// Those from the position `first` up to `last`, cut off at the end.
  KILN_FUNCTION IndexSet between(int first, int last) const {
    const int count = size();
    return within(first < count ? at(first) : end, last < count ? at(last) : end);
  }

 private:
  KILN_FUNCTION int clamp(int index) const {
    return index < begin ? begin : index < end ? index : end;
  }

  KILN_FUNCTION int from_zero(int index) const {
    if (period == 1) return index;
    const int blocks = index / block;
    const int turn = blocks % period;
    return blocks / period * block + (turn > place ? block : turn == place ? index % block : 0);
  }
};

}  // namespace kiln
