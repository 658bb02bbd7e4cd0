#pragma once

// Sums, dot products and scans of many vectors at once: the rows of a matrix, or the segments of
// one row.

#include <kiln/ops/scan/problem.hpp>

namespace kiln {

/// Where each segment starts, and where the last ends, as in CSR. The default stands for none.
class Offsets {
 public:
  Offsets() = default;

  /// Of 32- or 64-bit integers.
  template <class T, class = std::enable_if_t<detail::is_integer<T>>>
  Offsets(const Strided<T, 1>& offsets)
      : bytes_{reinterpret_cast<const char*>(offsets.data),
               {offsets.extent[0], sizeof(T)},
               {offsets.stride[0] * Index{sizeof(T)}, 1}},
        is_signed_(std::is_signed_v<T>) {}

  KILN_FUNCTION explicit operator bool() const { return bytes_.extent[1] > 0; }
  KILN_FUNCTION Index size() const { return bytes_.extent[0]; }
  KILN_FUNCTION Index segments() const { return size() > 0 ? size() - 1 : 0; }
  const Strided<const char, 2>& bytes() const { return bytes_; }
  bool is_signed() const { return is_signed_; }

  /// Offset i, moved into the range from 0 to n.
  KILN_FUNCTION Index within(Index n, Index i) const {
    const void* const address = &bytes_(i, 0);
    const Index offset = bytes_.extent[1] == 8 ? *static_cast<const std::int64_t*>(address)
                         : is_signed_          ? Index{*static_cast<const std::int32_t*>(address)}
                                               : Index{*static_cast<const std::uint32_t*>(address)};
    return offset >= 0 ? detail::smaller(offset, n) : is_signed_ ? 0 : n;
  }

 private:
  Strided<const char, 2> bytes_;
  bool is_signed_ = false;
};

/// The sum of each row of x, or with `offsets` of each segment of its one row.
template <class In, class Out>
struct SegmentedSumProblem {
  Strided<const In, 2> x;
  Strided<Out, 1> results;
  Offsets offsets{};
};

/// The dot product of each row of x, conjugated, with that of y.
template <class In, class Out>
struct DotProblem {
  Strided<const In, 2> x, y;
  Strided<Out, 1> results;
};

/// The scan of each row of x, or with `offsets` of each segment of its one row.
template <class In, class Out>
struct SegmentedScanProblem {
  ScanKind kind = ScanKind::inclusive;
  Strided<const In, 2> x;
  Strided<Out, 2> y;  ///< May be x itself.
  Offsets offsets{};
  Strided<Out, 1> totals{};  ///< Optional.
};

namespace detail {

template <class In, class Out>
auto canonical(const SegmentedSumProblem<In, Out>& p) {
  return SegmentedSumProblem<Summand<In, Out>, Summand<Out>>{
      p.x.template as<const Summand<In, Out>>(), p.results.template as<Summand<Out>>(), p.offsets};
}

template <class In, class Out>
auto canonical(const SegmentedScanProblem<In, Out>& p) {
  return SegmentedScanProblem<Summand<In, Out>, Summand<Out>>{
      p.kind, p.x.template as<const Summand<In, Out>>(), p.y.template as<Summand<Out>>(), p.offsets,
      p.totals.template as<Summand<Out>>()};
}

template <class In>
void check_segments(const Checker& c, const Strided<In, 2>& x, const Offsets& offsets) {
  c.input("x", x);
  c.input("offsets", offsets.bytes());
  c.require(!offsets || x.extent[0] == 1, "x is ", extents(x), ", but segments need a single row");
}

template <class X, class Y>
void check_same_extents(const Checker& c, const Strided<X, 2>& x, const Strided<Y, 2>& y) {
  c.require(x.extent[0] == y.extent[0], "x has ", x.extent[0], " rows but y has ", y.extent[0]);
  c.require(x.extent[1] == y.extent[1], "x has a length of ", x.extent[1], " but y of ",
            y.extent[1]);
}

template <class In, class Out>
void check_one_for_each(const Checker& c, const char* name, const Strided<Out, 1>& results,
                        const Strided<In, 2>& x, const Offsets& offsets = {}) {
  if (offsets) {
    c.require(results.size() == offsets.segments(), name, " has ", results.size(),
              " elements, so offsets must have ", results.size() + 1, ", but it has ",
              offsets.size());
  } else {
    c.require(results.size() == x.extent[0], "x has ", x.extent[0], " rows but ", name, " has ",
              results.size(), " elements");
  }
  c.output(name, results);
  c.apart(name, results, "x", x);
  c.require(!overlap(results, offsets.bytes()), name, " overlaps offsets");
}

}  // namespace detail

namespace ops {

struct SegmentedSum {
  static constexpr const char* portable_name = "kiln::portable::segmented_sum";
  using Problems = SumsOf<SegmentedSumProblem>;
  using ComplexProblems = ComplexSumsOf<SegmentedSumProblem>;

  template <class In, class Out>
  static void check(const SegmentedSumProblem<In, Out>& p) {
    const detail::Checker c("kiln::sum");
    detail::check_segments(c, p.x, p.offsets);
    detail::check_one_for_each(c, "results", p.results, p.x, p.offsets);
  }
};

struct Dot {
  static constexpr const char* portable_name = "kiln::portable::dot";
  using Problems = FloatingSumsOf<DotProblem>;
  using ComplexProblems = ComplexSumsOf<DotProblem>;

  template <class In, class Out>
  static void check(const DotProblem<In, Out>& p) {
    const detail::Checker c("kiln::dot");
    detail::check_same_extents(c, p.x, p.y);
    c.input("x", p.x);
    c.input("y", p.y);
    detail::check_one_for_each(c, "result", p.results, p.x);
    c.apart("result", p.results, "y", p.y);
  }
};

struct SegmentedScan {
  static constexpr const char* portable_name = "kiln::portable::segmented_scan";
  using Problems = SumsOf<SegmentedScanProblem>;
  using ComplexProblems = ComplexSumsOf<SegmentedScanProblem>;

  template <class In, class Out>
  static void check(const SegmentedScanProblem<In, Out>& p) {
    const detail::Checker c(detail::scan_name(p.kind));
    detail::check_segments(c, p.x, p.offsets);
    detail::check_same_extents(c, p.x, p.y);
    c.output("y", p.y);
    c.same_or_apart("y", p.y, "x", p.x);
    c.require(!detail::overlap(p.y, p.offsets.bytes()), "y overlaps offsets");
    if (p.totals.data == nullptr && p.totals.size() == 0) return;
    detail::check_one_for_each(c, "total", p.totals, p.x, p.offsets);
    c.apart("total", p.totals, "y", p.y);
  }
};

}  // namespace ops
}  // namespace kiln
