#pragma once

// Tests and arithmetic that keep to IEEE 754 under -ffast-math and its kin, for the headers that an
// application compiles with its own flags. Kiln's libraries switch those flags off instead.

#include <cmath>
#include <cstdint>
#include <cstring>
#include <kiln/base/function.hpp>
#include <type_traits>

// nvcc keeps NaNs and the order of additions under any flags, and GCC says when it keeps to IEEE.
#if defined(__CUDA_ARCH__) && defined(__NVCC__)
#define KILN_KEEPS_IEEE
#elif defined(__GCC_IEC_559) && !defined(__clang__)
#if __GCC_IEC_559 > 0
#define KILN_KEEPS_IEEE
#endif
#endif

namespace kiln::detail {

template <class To, class From>
KILN_FUNCTION To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#ifdef __HIPCC__
  __builtin_memcpy(&to, &from, sizeof(To));  // The device's memcpy may not be declared yet.
#else
  memcpy(&to, &from, sizeof(To));
#endif
  return to;
}

}  // namespace kiln::detail

namespace kiln::detail::ieee {

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
inline constexpr Bits<T> infinity_bits = Bits<T>(sizeof(T) == 4 ? 0x7F800000 : 0x7FF0ULL << 48);

// The same value. A host's compiler can assume nothing about it, nor merge the operations on either
// side of it.
template <class T>
KILN_FUNCTION T hidden(T value) {
#ifndef KILN_COMPILING_FOR_DEVICE
  if constexpr (std::is_floating_point_v<T>) {
#if defined(__x86_64__)
    asm volatile("" : "+x"(value));
#elif defined(__aarch64__)
    asm volatile("" : "+w"(value));
#else
    asm volatile("" : "+m"(value));
#endif
  }
#endif
  return value;
}

// Hidden from a compiler that does not keep to IEEE 754.
template <class T>
KILN_FUNCTION T opaque(T value) {
#ifdef KILN_KEEPS_IEEE
  return value;
#else
  return hidden(value);
#endif
}

// Clang takes even an opaque float to be finite, and folds tests of its bits. So those are hidden
// as an integer.
template <class Word>
KILN_FUNCTION Word opaque_bits(Word bits) {
#if !defined(KILN_KEEPS_IEEE) && !defined(KILN_COMPILING_FOR_DEVICE)
  asm volatile("" : "+r"(bits));
#endif
  return bits;
}

template <class T>
KILN_FUNCTION Bits<T> bits_of(T value) {
  return opaque_bits(bit_cast<Bits<T>>(value));
}

template <class T>
KILN_FUNCTION T from_bits(Bits<T> bits) {
  return bit_cast<T>(opaque_bits(bits));
}

// These tests are false for a NaN, and raise no floating-point exception.

template <class T>
KILN_FUNCTION bool is_zero(T value) {
  return bits_of(value) << 1 == 0;
}

template <class T>
KILN_FUNCTION bool is_positive(T value) {
  return bits_of(value) - 1 < infinity_bits<T>;
}

template <class T>
KILN_FUNCTION bool is_finite(T value) {
  return bits_of(value) << 1 >> 1 < infinity_bits<T>;
}

template <class T>
KILN_FUNCTION T magnitude(T value) {
  return from_bits<T>(bits_of(value) << 1 >> 1);
}

// Each of these is rounded as it is written. `add` also takes integers.

template <class T>
KILN_FUNCTION T add(T a, T b) {
#ifdef __clang__
#pragma clang fp reassociate(off)
#endif
  return opaque(opaque(a) + opaque(b));
}

template <class T>
KILN_FUNCTION T subtract(T a, T b) {
#ifdef __clang__
#pragma clang fp reassociate(off)
#endif
  return opaque(opaque(a) - opaque(b));
}

template <class T>
KILN_FUNCTION T multiply(T a, T b) {
#ifdef __clang__
#pragma clang fp reassociate(off)
#endif
  return opaque(opaque(a) * opaque(b));
}

// The same, and no addition that follows is fused with it.
template <class T>
KILN_FUNCTION T unfused_product(T a, T b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    return __fmul_rn(a, b);
  } else {
    return __dmul_rn(a, b);
  }
#else
#ifdef __clang__
#pragma clang fp reassociate(off) contract(off)
#endif
  return hidden(opaque(a) * opaque(b));
#endif
}

// Compilers may approximate the quotient and the root of a float, but not of a double. Rounding
// that to float gives the correctly rounded result.

template <class T>
KILN_FUNCTION T divide(T a, T b) {
  if constexpr (std::is_same_v<T, float>) {
#if defined(__CUDA_ARCH__)
    return __fdiv_rn(a, b);
#elif !defined(KILN_KEEPS_IEEE) && !defined(KILN_COMPILING_FOR_DEVICE)
    return opaque(static_cast<float>(divide<double>(a, b)));
#endif
  }
  return opaque(opaque(a) / opaque(b));
}

template <class T>
KILN_FUNCTION T square_root(T value) {
  if constexpr (std::is_same_v<T, float>) {
#if defined(__CUDA_ARCH__)
    return __fsqrt_rn(value);
#elif !defined(KILN_KEEPS_IEEE) && !defined(KILN_COMPILING_FOR_DEVICE)
    return opaque(static_cast<float>(square_root<double>(value)));
#endif
  }
  return opaque(std::sqrt(opaque(value)));
}

// An inexact result gets an odd last bit. Rounding that again, to a type with at least two bits
// less, gives what rounding `value` would (S. Boldo and G. Melquiond's rounding to odd).
KILN_FUNCTION float round_to_odd(double value) {
  const float nearest = opaque(static_cast<float>(opaque(value)));
  const std::uint64_t wanted = bits_of(value) << 1;
  const std::uint64_t found = bits_of(static_cast<double>(nearest)) << 1;
  if (found == wanted || !is_finite(value)) return nearest;
  return from_bits<float>((bits_of(nearest) - (found > wanted ? 1 : 0)) | 1);
}

}  // namespace kiln::detail::ieee
