#pragma once

#include <kiln/base/checker.hpp>
#include <kiln/base/types.hpp>

namespace kiln {

template <class In, class Out>
struct SumProblem {
  Strided<const In, 1> x;
  Out* result = nullptr;
};

namespace detail {

// Integers add alike whatever their sign, so a kernel needs to know only their widths, and whether
// to extend a sign when it widens them to one of the `Wider` types.
template <class T, class... Wider>
constexpr auto summand_type() {
  if constexpr (std::is_integral_v<T>) {
    using Bits = std::make_unsigned_t<std::conditional_t<sizeof(T) == 1, char, T>>;
    using Unsigned = std::conditional_t<is_integer<T>, Accumulator<T>, Bits>;
    constexpr bool extends = std::is_signed_v<T> && ((sizeof(Wider) > sizeof(T)) || ...);
    return ops::Type<std::conditional_t<extends, std::make_signed_t<Unsigned>, Unsigned>>{};
  } else {
    return ops::Type<T>{};
  }
}

template <class T, class... Wider>
using Summand = typename decltype(summand_type<T, Wider...>())::type;

// The same problem in the types that kernels are built for.
template <class In, class Out>
SumProblem<Summand<In, Out>, Summand<Out>> canonical(const SumProblem<In, Out>& p) {
  return {p.x.template as<const Summand<In, Out>>(), reinterpret_cast<Summand<Out>*>(p.result)};
}

}  // namespace detail

namespace ops {

template <template <class, class> class Problem, class In, class... Outs>
using Into = List<Problem<In, Outs>...>;
template <template <class, class> class Problem, class... Ins>
using IntoIntegers = Join<Into<Problem, Ins, std::uint32_t, std::uint64_t>...>;

// The types that kernels are built for.
template <template <class, class> class Problem>
using FloatingSumsOf =
    Join<Into<Problem, half, half, float, double>, Into<Problem, bfloat16, bfloat16, float, double>,
         Into<Problem, float, float, double>, Into<Problem, double, double>>;
template <template <class, class> class Problem>
using SumsOf = Join<
    FloatingSumsOf<Problem>,
    IntoIntegers<Problem, std::uint32_t, std::uint8_t, std::int8_t, std::uint16_t, std::int16_t>,
    List<Problem<std::int32_t, std::uint64_t>, Problem<std::uint64_t, std::uint64_t>>>;

template <template <class, class> class Problem>
using ComplexSumsOf = Join<Into<Problem, complex<float>, complex<float>, complex<double>>,
                           Into<Problem, complex<double>, complex<double>>>;

struct Sum {
  static constexpr const char* portable_name = "kiln::portable::sum";
  using Problems = SumsOf<SumProblem>;
  using ComplexProblems = ComplexSumsOf<SumProblem>;

  template <class In, class Out>
  static void check(const SumProblem<In, Out>& p) {
    const detail::Checker c("kiln::sum");
    c.input("x", p.x);
    c.output("result", row_major(p.result, 1));
    c.apart("result", row_major(p.result, 1), "x", p.x);
  }
};

}  // namespace ops
}  // namespace kiln
