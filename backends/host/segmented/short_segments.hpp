#pragma once

// A short segment would take less time than the call of its step. So contiguous floats and doubles
// go to the microkernels a group of segments at a time.

#include <kiln/ops/segmented/steps.hpp>

#include "segmented/microkernels.hpp"

namespace kiln::host {

template <class Form>
inline constexpr bool can_group = false;
template <class T>
inline constexpr bool can_group<detail::SumForm<T, T, 1>> = detail::is_real<T>;
template <class T>
inline constexpr bool can_group<detail::ScanForm<T, T>> = detail::is_real<T>;

template <class T>
bool is_contiguous(const detail::SumForm<T, T, 1>& p) {
  return p.summands.factor[0].stride[1] == 1;
}
template <class T>
bool is_contiguous(const detail::ScanForm<T, T>& p) {
  return p.summands.factor[0].stride[1] == 1 && p.y.stride[1] == 1;
}

template <class T>
void run_group(const SegmentMicrokernels<T>& microkernels, const detail::SumForm<T, T, 1>& p,
               Index first, const ShortSegments& group) {
  microkernels.sum_segments(p.summands.factor[0].data, group,
                            segment(p.results, first, group.count));
}
template <class T>
void run_group(const SegmentMicrokernels<T>& microkernels, const detail::ScanForm<T, T>& p,
               Index first, const ShortSegments& group) {
  microkernels.scan_segments(
      p.kind, p.summands.factor[0].data, p.y.data, group,
      p.totals.data == nullptr ? p.totals : segment(p.totals, first, group.count));
}

// Of `count` segments from `first` on. The long ones pass for empty, and `finish(segment)` then
// writes over their results.
template <class T, class Form, class Finish>
void run_short_segments(const SegmentMicrokernels<T>& microkernels, const Form& p, Index first,
                        Index count, const Finish& finish) {
  const detail::Cuts cuts = p.cuts;
  ShortSegments group;
  group.count = count;
  Index longer[ShortSegments::most];
  Index* end = longer;
  for (Index i = 0; i < count; ++i) {
    const detail::Span span = cuts.span(first + i);
    const bool is_short = span.size <= ShortSegments::longest;
    group.first[i] = span.first;
    group.size[i] = is_short ? span.size : 0;
    if (!is_short) *end++ = first + i;
  }
  run_group(microkernels, p, first, group);
  std::for_each(longer, end, finish);
}

}  // namespace kiln::host
