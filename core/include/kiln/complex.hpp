#pragma once

// Complex numbers for the code that is free of Kokkos. Views hold Kokkos::complex or std::complex,
// which have the same bytes.

#include <kiln/base/ieee.hpp>

namespace kiln {

/// Of float or double. A product is the textbook's, without C's recovery of infinities.
template <class T>
struct complex {
  T re, im;

  complex() = default;
  KILN_FUNCTION constexpr complex(T real_part, T imaginary_part = 0)
      : re(real_part), im(imaginary_part) {}

  KILN_FUNCTION constexpr T real() const { return re; }
  KILN_FUNCTION constexpr T imag() const { return im; }

  KILN_FUNCTION friend complex operator-(complex a) { return {-a.re, -a.im}; }
  KILN_FUNCTION friend complex operator+(complex a, complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  KILN_FUNCTION friend complex operator-(complex a, complex b) {
    return {a.re - b.re, a.im - b.im};
  }
  KILN_FUNCTION friend complex operator*(complex a, complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  KILN_FUNCTION friend complex operator*(complex a, T b) { return {a.re * b, a.im * b}; }
  KILN_FUNCTION friend complex operator*(T a, complex b) { return b * a; }
  KILN_FUNCTION friend bool operator==(complex a, complex b) {
    return a.re == b.re && a.im == b.im;
  }
  KILN_FUNCTION friend bool operator!=(complex a, complex b) { return !(a == b); }

  KILN_FUNCTION complex& operator+=(complex other) { return *this = *this + other; }
  KILN_FUNCTION complex& operator-=(complex other) { return *this = *this - other; }
  KILN_FUNCTION complex& operator*=(T factor) { return *this = *this * factor; }
};

}  // namespace kiln
