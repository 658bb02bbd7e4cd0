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
using Summand = std::conditional_t<
    !is_integer<T>, T,
    std::conditional_t<std::is_signed_v<T> && ((sizeof(Wider) > sizeof(T)) || ...), std::int32_t,
                       Accumulator<T>>>;

// The same problem in the types that kernels are built for.
template <class In, class Out>
SumProblem<Summand<In, Out>, Summand<Out>> canonical(const SumProblem<In, Out>& p) {
  return {p.x.template as<const Summand<In, Out>>(), reinterpret_cast<Summand<Out>*>(p.result)};
}

}  // namespace detail

namespace ops {

template <class In, class... Outs>
using SumsOf = List<SumProblem<In, Outs>...>;

struct Sum {
  static constexpr const char* portable_name = "kiln::portable::sum";
  using Problems = Join<SumsOf<half, half, float, double>,
                        SumsOf<bfloat16, bfloat16, float, double>, SumsOf<float, float, double>,
                        SumsOf<double, double>, SumsOf<std::uint32_t, std::uint32_t, std::uint64_t>,
                        SumsOf<std::int32_t, std::uint64_t>, SumsOf<std::uint64_t, std::uint64_t>>;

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
