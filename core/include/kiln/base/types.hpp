#pragma once

// Which element types go together, and what they accumulate in.

#include <kiln/base/list.hpp>
#include <kiln/base/scalar.hpp>
#include <kiln/half.hpp>
#include <type_traits>

namespace kiln::detail {

template <class T>
inline constexpr bool is_16_bit = std::is_same_v<T, half> || std::is_same_v<T, bfloat16>;

template <class T>
inline constexpr bool is_real = std::is_same_v<T, float> || std::is_same_v<T, double>;

// What Cholesky and its family take.
template <class T>
inline constexpr bool is_real_or_complex = is_real<Real<T>>;

template <class T>
inline constexpr bool is_integer = std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

template <class T>
inline constexpr bool is_floating = is_16_bit<T> || is_real_or_complex<T>;

// bool too. These are summed, but hold no sum.
template <class T>
inline constexpr bool is_narrow_integer = std::is_integral_v<T> && sizeof(T) < 4;

template <class In, class Out>
inline constexpr bool sums_into = (is_16_bit<In> && (std::is_same_v<In, Out> || is_real<Out>)) ||
                                  (is_narrow_integer<In> && is_integer<Out>) ||
                                  (((is_real<In> && is_real<Out>) ||
                                    (is_integer<In> && is_integer<Out>)) &&
                                   sizeof(Out) >= sizeof(In));
template <class In, class Out>
inline constexpr bool sums_into<complex<In>, complex<Out>> = is_real<In>&& sums_into<In, Out>;

template <class In, class Out>
inline constexpr bool multiplies_into = (is_16_bit<In> && std::is_same_v<Out, float>) ||
                                        (is_floating<In> && std::is_same_v<In, Out>);

// What a GEMV writes, and what an unquantised vector holds.
template <class T>
inline constexpr bool is_gemv_number = is_16_bit<T> || std::is_same_v<T, float>;

template <class Out, class = void>
struct AccumulatorOf {
  using type = std::conditional_t<is_real_or_complex<Out>, Out, float>;
};

// Unsigned, so that overflow wraps and is never undefined.
template <class Out>
struct AccumulatorOf<Out, std::enable_if_t<is_integer<Out>>> {
  using type = std::conditional_t<sizeof(Out) == 4, std::uint32_t, std::uint64_t>;
};

template <class Out>
using Accumulator = typename AccumulatorOf<Out>::type;

// A problem in the types that kernels are built for. Sums and scans overload this.
template <class Problem>
Problem canonical(const Problem& problem) {
  return problem;
}

// Whether it is any library's complex number.
template <class T, class = void>
inline constexpr bool has_parts = false;
template <class T>
inline constexpr bool has_parts<T, std::void_t<decltype(std::declval<T>().imag())>> = true;

// A static_cast that also takes the 16-bit types and complex numbers, and rounds once.
template <class To, class From>
KILN_FUNCTION To convert(From value) {
  if constexpr (is_complex<To> && has_parts<From>) {
    return {convert<Real<To>>(value.real()), convert<Real<To>>(value.imag())};
  } else if constexpr (is_complex<To>) {
    return convert<Real<To>>(value);
  } else if constexpr (is_16_bit<To> && std::is_same_v<From, double>) {
    return To(ieee::round_to_odd(value));
  } else {
    using Via = std::conditional_t<is_16_bit<To> || is_16_bit<From>, float, To>;
    return static_cast<To>(static_cast<Via>(value));
  }
}

}  // namespace kiln::detail
