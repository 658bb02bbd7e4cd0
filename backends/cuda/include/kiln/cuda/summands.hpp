#pragma once

#include <kiln/base/types.hpp>

namespace kiln::cuda {

// The types that the sum and scan kernels are built for. Integers add alike whatever their sign, so
// a kernel needs to know only their widths, and whether to extend a sign when it widens.
template <class In, class Out>
struct Summands {
  static_assert(detail::sums_into<In, Out>,
                "kiln::cuda: a sum or scan writes the type it reads, or a wider one of its kind");
  static constexpr bool integers = detail::is_integer<In>;
  static constexpr bool extends_sign = std::is_signed_v<In> && sizeof(Out) > sizeof(In);

  using Input = std::conditional_t<
      integers, std::conditional_t<extends_sign, std::int32_t, detail::Accumulator<In>>, In>;
  using Output = std::conditional_t<integers, detail::Accumulator<Out>, Out>;
};

}  // namespace kiln::cuda

// clang-format off
#define KILN_FOR_EACH_SUMMAND(apply)                                        \
  apply(float, float) apply(float, double) apply(double, double)            \
  apply(half, half) apply(half, float) apply(half, double)                  \
  apply(bfloat16, bfloat16) apply(bfloat16, float) apply(bfloat16, double)  \
  apply(std::uint32_t, std::uint32_t) apply(std::uint64_t, std::uint64_t)   \
  apply(std::uint32_t, std::uint64_t) apply(std::int32_t, std::uint64_t)
// clang-format on
