#pragma once

// What lets one case serve real and complex numbers. References work in std::complex, and so share
// no arithmetic with the library.

#include <complex>
#include <kiln/base/scalar.hpp>
#include <limits>
#include <ostream>

#include "support/random.hpp"

namespace kiln {

template <class T>
std::ostream& operator<<(std::ostream& out, const complex<T>& x) {
  return out << '(' << x.re << ", " << x.im << ')';
}

}  // namespace kiln

namespace kiln::support {

using c64 = complex<float>;
using c128 = complex<double>;
using detail::is_complex;
using detail::Real;

// What references work in.
template <class T, class Part = double>
using Wide = std::conditional_t<is_complex<T>, std::complex<Part>, Part>;

template <class T>
std::complex<double> value_of(complex<T> x) {
  return {x.re, x.im};
}

inline double conj_of(double x) { return x; }
inline std::complex<double> conj_of(std::complex<double> x) { return std::conj(x); }

// Without the care for overflow that makes std::abs slow: parts are squared in long double.
template <class Number>
long double modulus(Number x) {
  if constexpr (std::is_arithmetic_v<Number>) {
    return std::abs(static_cast<long double>(x));
  } else {
    const long double re = x.real(), im = x.imag();
    return std::sqrt(re * re + im * im);
  }
}

template <class Number>
bool is_nan(Number x) {
  return std::isnan(modulus(x));
}

template <class T>
T quiet_nan() {
  constexpr auto nan = std::numeric_limits<Real<T>>::quiet_NaN();
  if constexpr (is_complex<T>) {
    return {nan, nan};
  } else {
    return nan;
  }
}

// Of modulus 1. For a real type it is 1.
template <class T>
Wide<T> random_phase([[maybe_unused]] std::uint64_t seed, [[maybe_unused]] std::uint64_t position) {
  if constexpr (is_complex<T>) {
    return std::polar(1.0, 6.283185307179586 * random_uniform(~seed, position));
  } else {
    return 1;
  }
}

// An alpha or a beta of about this size. Only 0 and 1 stay real, since kernels treat those apart.
template <class T>
Wide<T> coefficient(double size) {
  if constexpr (is_complex<T>) {
    return size == 1 ? 1 : size * std::complex<double>(0.75, -0.5);
  } else {
    return size;
  }
}

// Calls `use(zero)` for one of the complex types, so that a long sweep takes them in turn.
template <class Use>
void for_complex(std::uint64_t turn, const Use& use) {
  turn % 2 == 0 ? use(c64{}) : use(c128{});
}

}  // namespace kiln::support
