#pragma once

#include <kiln/ops/sum/problem.hpp>

namespace kiln {

enum class ScanKind { inclusive, exclusive };

template <class In, class Out, class Total = Out>
struct ScanProblem {
  ScanKind kind = ScanKind::inclusive;
  Strided<const In, 1> x;
  Strided<Out, 1> y;       ///< May be x itself.
  Total* total = nullptr;  ///< Optional.
};

namespace detail {

inline const char* scan_name(ScanKind kind) {
  return kind == ScanKind::inclusive ? "kiln::inclusive_scan" : "kiln::exclusive_scan";
}

template <class Out, class Total>
using ScanAccumulator = Accumulator<std::conditional_t<(sizeof(Total) > sizeof(Out)), Total, Out>>;

template <class In, class Out, class Total>
auto canonical(const ScanProblem<In, Out, Total>& p) {
  using Input = Summand<In, Out, Total>;
  return ScanProblem<Input, Summand<Out>, Summand<Total>>{
      p.kind, p.x.template as<const Input>(), p.y.template as<Summand<Out>>(),
      reinterpret_cast<Summand<Total>*>(p.total)};
}

// One of the two passes over x of a scan whose carries come from elsewhere, as from other ranks.
template <class Problem>
struct ScanPass;
template <class In, class Out, class Total>
struct ScanPass<ScanProblem<In, Out, Total>> {
  ScanProblem<In, Out, Total> scan;
  ScanAccumulator<Out, Total>* chunks;  // One for each chunk of x.
  // The first pass writes the chunks' sums. The second reads their carries, and writes y.
  bool is_first;
};

}  // namespace detail

namespace ops {

template <class In, class Out, class... Totals>
using WithTotals = List<ScanProblem<In, Out, Totals>...>;
template <class In, class... Outs>
using ScansOf = Join<WithTotals<In, Outs, Outs...>...>;
template <class... Ins>
using IntegerScansOf = Join<ScansOf<Ins, std::uint32_t, std::uint64_t>...>;

struct Scan {
  static constexpr const char* portable_name = "kiln::portable::scan";
  using Problems =
      Join<ScansOf<half, half, float, double>, ScansOf<bfloat16, bfloat16, float, double>,
           ScansOf<float, float, double>, ScansOf<double, double>,
           IntegerScansOf<std::uint32_t, std::uint8_t, std::int8_t, std::uint16_t, std::int16_t>,
           WithTotals<std::int32_t, std::uint32_t, std::uint64_t>,
           WithTotals<std::int32_t, std::uint64_t, std::uint32_t, std::uint64_t>,
           ScansOf<std::uint64_t, std::uint64_t>>;
  using ComplexProblems = Join<ScansOf<complex<float>, complex<float>, complex<double>>,
                               ScansOf<complex<double>, complex<double>>>;

  template <class In, class Out, class Total>
  static void check(const ScanProblem<In, Out, Total>& p) {
    const detail::Checker c(detail::scan_name(p.kind));
    c.require(p.x.size() == p.y.size(), "x has ", p.x.size(), " elements but y has ", p.y.size());
    c.input("x", p.x);
    c.output("y", p.y);
    c.same_or_apart("y", p.y, "x", p.x);
    if (p.total == nullptr) return;
    c.apart("total", row_major(p.total, 1), "x", p.x);
    c.apart("total", row_major(p.total, 1), "y", p.y);
  }
};

struct ScanPass {
  static constexpr const char* portable_name = "kiln::portable::scan";
  using Problems = Each<detail::ScanPass, Scan::Problems>;

  template <class Problem>
  static void check(const detail::ScanPass<Problem>& p) {
    Scan::check(p.scan);
  }
};

}  // namespace ops
}  // namespace kiln
