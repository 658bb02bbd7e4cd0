#include "segmented/microkernels.hpp"

// From here on, code is compiled for the instruction set.
#include "simd/begin.hpp"
// These use its vectors.
#include "segmented/scans.hpp"
#include "segmented/sums.hpp"

namespace kiln::host {
namespace {

template <class T>
struct Runs final : SegmentMicrokernels<T> {
  T sum(const T* x, const T* y, Index n) const override {
    return add_lanes(y == nullptr ? fold(TermVectors<T, false>{x, y}, n)
                                  : fold(TermVectors<T, true>{x, y}, n));
  }

  void sum_rows(const Strided<const T, 2>& x, const Strided<const T, 2>& y,
                const Strided<T, 1>& results) const override {
    y.data == nullptr ? sum_each_row<T, false>(x, y, results)
                      : sum_each_row<T, true>(x, y, results);
  }

  void sum_segments(const T* x, const ShortSegments& segments,
                    const Strided<T, 1>& results) const override {
    sum_each_segment(x, segments, results);
  }

  T scan(ScanKind kind, const T* x, T* y, Index n, T carry) const override {
    return kind == ScanKind::inclusive ? scan_long<true>(x, y, n, carry)
                                       : scan_long<false>(x, y, n, carry);
  }

  void scan_rows(const SegmentedScanProblem<T, T>& p) const override {
    for (Index first = 0; first < p.x.extent[0]; first += lanes<T>) RowScans<T>(p, first).run();
  }

  void scan_segments(ScanKind kind, const T* x, T* y, const ShortSegments& segments,
                     const Strided<T, 1>& totals) const override {
    kind == ScanKind::inclusive ? scan_each_segment<true>(x, y, segments, totals)
                                : scan_each_segment<false>(x, y, segments, totals);
  }
};

constexpr SegmentFamily family{&object<Runs<float>>, &object<Runs<double>>};

}  // namespace

KILN_TARGET_END

template <>
const SegmentFamily& built_for<SegmentFamily, instruction_set>() {
  return family;
}

}  // namespace kiln::host
