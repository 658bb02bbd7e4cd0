#pragma once

#include <kiln/ops/segmented/runs.hpp>

#include "runtime/microkernels.hpp"

namespace kiln::host {

// Some neighbouring segments of a contiguous vector.
struct ShortSegments {
  static constexpr Index most = 128;
  static constexpr Index longest = 1024;

  Index count;
  Index first[most], size[most];
};

// All add in the order of base/pairwise.hpp. With a `y`, the terms of a sum are products.
template <class T>
class SegmentMicrokernels {
 public:
  virtual T sum(const T* x, const T* y, Index n) const = 0;
  // The rows of x and y are contiguous, or else their columns are.
  virtual void sum_rows(const Strided<const T, 2>& x, const Strided<const T, 2>& y,
                        const Strided<T, 1>& results) const = 0;
  virtual void sum_segments(const T* x, const ShortSegments& segments,
                            const Strided<T, 1>& results) const = 0;
  // Returns the prefix that follows the last element.
  virtual T scan(ScanKind kind, const T* x, T* y, Index n, T carry) const = 0;
  // With a row in each lane. The rows are not empty.
  virtual void scan_rows(const SegmentedScanProblem<T, T>& p) const = 0;
  virtual void scan_segments(ScanKind kind, const T* x, T* y, const ShortSegments& segments,
                             const Strided<T, 1>& totals) const = 0;

 protected:
  ~SegmentMicrokernels() = default;
};

using SegmentFamily = Family<SegmentMicrokernels<float>, SegmentMicrokernels<double>>;

}  // namespace kiln::host
