#pragma once

// What lets one algorithm serve real and complex numbers. For a real type, each of these comes to
// nothing.

#include <kiln/base/strided.hpp>
#include <kiln/complex.hpp>

namespace kiln::detail {

template <class T>
struct Scalar {
  using Real = T;
  static constexpr int parts = 1;
};
template <class T>
struct Scalar<complex<T>> {
  using Real = T;
  static constexpr int parts = 2;
};
template <class T>
struct Scalar<const T> : Scalar<T> {
  using Real = const typename Scalar<T>::Real;
};

template <class T>
using Real = typename Scalar<T>::Real;

template <class T>
inline constexpr bool is_complex = Scalar<T>::parts == 2;

template <class T>
KILN_FUNCTION Real<T> real_part(T value) {
  if constexpr (is_complex<T>) {
    return value.re;
  } else {
    return value;
  }
}

template <class T>
KILN_FUNCTION T conjugate(T value, [[maybe_unused]] bool wanted = true) {
  if constexpr (is_complex<T>) {
    return {value.re, wanted ? -value.im : value.im};
  } else {
    return value;
  }
}

// sum + a·b, in operations that a compiler can fuse.
template <class T>
KILN_FUNCTION T plus_product(T sum, T a, T b) {
  if constexpr (is_complex<T>) {
    return {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
  } else {
    return sum + a * b;
  }
}

// The real parts of an array, or with `part` 1 its imaginary parts.
template <class T, int Rank>
KILN_FUNCTION Strided<Real<T>, Rank> parts_of(const Strided<T, Rank>& array, int part = 0) {
  Strided<Real<T>, Rank> parts;
  if (array.data != nullptr) parts.data = reinterpret_cast<Real<T>*>(array.data) + part;
  for (int axis = 0; axis < Rank; ++axis) {
    parts.extent[axis] = array.extent[axis];
    parts.stride[axis] = array.stride[axis] * Scalar<T>::parts;
  }
  return parts;
}

namespace ieee {

template <class T>
KILN_FUNCTION bool is_zero(complex<T> value) {
  return is_zero(value.re) && is_zero(value.im);
}

template <class T>
KILN_FUNCTION bool is_one(T value) {
  if constexpr (is_complex<T>) {
    return is_one(value.re) && is_zero(value.im);
  } else {
    return bits_of(value) == bits_of(T{1});
  }
}

template <class T>
KILN_FUNCTION complex<T> add(complex<T> a, complex<T> b) {
  return {add(a.re, b.re), add(a.im, b.im)};
}

template <class T>
KILN_FUNCTION complex<T> subtract(complex<T> a, complex<T> b) {
  return {subtract(a.re, b.re), subtract(a.im, b.im)};
}

// A real `factor` scales each part alone, so an infinite one does not spoil the other.
template <class T>
KILN_FUNCTION complex<T> multiply(complex<T> factor, complex<T> value) {
  if (is_zero(factor.im)) return {multiply(factor.re, value.re), multiply(factor.re, value.im)};
  return factor * value;
}

template <class T>
KILN_FUNCTION complex<T> divide(complex<T> a, T b) {
  return {divide(a.re, b), divide(a.im, b)};
}

// A number whose larger part is ±1, and whose product with `value` is real. It is 1 for a real
// value. R. L. Smith divides by this, so that no square overflows (CACM 5, 1962).
template <class T>
KILN_FUNCTION complex<T> phase_remover(complex<T> value) {
  if (is_zero(value.im)) return 1;
  if (magnitude(value.re) >= magnitude(value.im)) return {1, -divide(value.im, value.re)};
  return {divide(value.re, value.im), -1};
}

template <class T>
KILN_FUNCTION complex<T> divide(complex<T> a, complex<T> b) {
  const complex<T> factor = phase_remover(b);
  return divide(multiply(factor, a), multiply(factor, b).re);
}

}  // namespace ieee
}  // namespace kiln::detail
