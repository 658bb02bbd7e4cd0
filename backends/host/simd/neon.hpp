#pragma once

// The operations of simd/generic.hpp on 64-bit Arm. A vector is a pair of NEON's 32 registers, so
// there are as many vectors, of as many lanes, as with AVX2. A patch needs that: its rows may not
// outnumber the lanes.

#include "simd/bits.hpp"

namespace kiln::host {
namespace {

inline constexpr Simd instruction_set = Simd::neon;

inline constexpr int patch_rows = 4;
inline constexpr int patch_vectors = 3;
inline constexpr int thin_vectors = 2;

template <class T>
inline constexpr int lanes = 32 / sizeof(T);
template <class T>
inline constexpr int register_lanes = 16 / sizeof(T);

template <class T>
struct Vec;
template <>
struct Vec<float> {
  float32x4_t low, high;
};
template <>
struct Vec<double> {
  float64x2_t low, high;
};
using Floats = Vec<float>;
using Doubles = Vec<double>;

// FMLA can take a factor from one element, which spares the pipes a DUP.
template <class T>
struct Broadcast : Vec<T> {
  T element;
};
KILN_INLINE Broadcast<float> broadcast(float value) {
  return {{vdupq_n_f32(value), vdupq_n_f32(value)}, value};
}
KILN_INLINE Broadcast<double> broadcast(double value) {
  return {{vdupq_n_f64(value), vdupq_n_f64(value)}, value};
}

KILN_INLINE Floats widened(float16x8_t v) {
  return {vcvt_f32_f16(vget_low_f16(v)), vcvt_high_f32_f16(v)};
}

KILN_INLINE Floats load(const float* from) { return {vld1q_f32(from), vld1q_f32(from + 4)}; }
KILN_INLINE Doubles load(const double* from) { return {vld1q_f64(from), vld1q_f64(from + 2)}; }
KILN_INLINE Floats load(const half* from) { return widened(load_bits<float16x8_t>(from)); }
KILN_INLINE Floats load(const bfloat16* from) {
  const auto codes = load_bits<uint16x8_t>(from);
  const uint16x8_t zeros = vdupq_n_u16(0);
  return {float32x4_t(vzip1q_u16(zeros, codes)), float32x4_t(vzip2q_u16(zeros, codes))};
}

KILN_INLINE void store(float* to, Floats v) {
  vst1q_f32(to, v.low);
  vst1q_f32(to + 4, v.high);
}
KILN_INLINE void store(double* to, Doubles v) {
  vst1q_f64(to, v.low);
  vst1q_f64(to + 2, v.high);
}
KILN_INLINE void store(half* to, Floats v) {
  store_bits(to, vcvt_high_f16_f32(vcvt_f16_f32(v.low), v.high));
}
KILN_INLINE void store(bfloat16* to, Floats v) {
  store_bits(to, vuzp1q_u16(uint16x8_t(bfloat16_bits(uint32x4_t(v.low))),
                            uint16x8_t(bfloat16_bits(uint32x4_t(v.high)))));
}

// NEON has no masks. These move fewer elements than a register holds.
KILN_INLINE float32x4_t load_part(const float* from, int count) {
  if (count < 2) return float32x4_t{count == 1 ? from[0] : 0, 0, 0, 0};
  return vcombine_f32(vld1_f32(from), float32x2_t{count == 3 ? from[2] : 0, 0});
}
KILN_INLINE float64x2_t load_part(const double* from, int count) {
  return float64x2_t{count == 1 ? from[0] : 0, 0};
}
template <class T, class Register>
KILN_INLINE void store_part(T* to, Register v, int count) {
  KILN_UNROLLED
  for (int i = 0; i < register_lanes<T> - 1; ++i) {
    if (i < count) to[i] = v[i];
  }
}

template <class T>
KILN_INLINE Vec<T> load_masked(const T* from, int count) {
  using Register = decltype(Vec<T>::low);
  constexpr int each = register_lanes<T>;
  if (count == lanes<T>) return load(from);
  if (count < each) return {load_part(from, count), Register{}};
  return {load_bits<Register>(from), load_part(from + each, count - each)};
}
template <class T>
KILN_INLINE void store_masked(T* to, Vec<T> v, int count) {
  constexpr int each = register_lanes<T>;
  if (count == lanes<T>) return store(to, v);
  if (count < each) return store_part(to, v.low, count);
  store_bits(to, v.low);
  store_part(to + each, v.high, count - each);
}
template <class T>
KILN_INLINE void store_first(T* to, Vec<T> v, int count) {
  store_masked(to, v, count);
}

template <class T>
KILN_INLINE Vec<T> load_between(const T* from, int begin, int end) {
  if (begin == 0) return load_masked(from, end);
  T all[lanes<T>] = {};
  for (int i = begin; i < end; ++i) all[i] = from[i];
  return load(all);
}
template <class T>
KILN_INLINE void store_between(T* to, Vec<T> v, int begin, int end) {
  if (begin == 0) return store_masked(to, v, end);
  T all[lanes<T>];
  store(all, v);
  for (int i = begin; i < end; ++i) to[i] = all[i];
}

// Arm's cores notice a stream of whole lines by themselves.
template <class T>
KILN_INLINE void store_bypassing(T* to, Vec<T> v) {
  store(to, v);
}
KILN_INLINE void finish_bypass() {}

template <class T>
KILN_INLINE Vec<T> operator+(Vec<T> a, Vec<T> b) {
  return {a.low + b.low, a.high + b.high};
}
template <class T>
KILN_INLINE Vec<T> operator-(Vec<T> a, Vec<T> b) {
  return {a.low - b.low, a.high - b.high};
}
template <class T>
KILN_INLINE Vec<T> operator*(Vec<T> a, Vec<T> b) {
  return {a.low * b.low, a.high * b.high};
}
template <class T>
KILN_INLINE Vec<T> operator/(Vec<T> a, Vec<T> b) {
  return {a.low / b.low, a.high / b.high};
}

template <class T>
KILN_INLINE Vec<T> unfused_product(Vec<T> a, Vec<T> b) {
  Vec<T> product = a * b;
  asm("" : "+w"(product.low), "+w"(product.high));
  return product;
}

KILN_INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
  return {vfmaq_f32(c.low, a.low, b.low), vfmaq_f32(c.high, a.high, b.high)};
}
KILN_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
  return {vfmaq_f64(c.low, a.low, b.low), vfmaq_f64(c.high, a.high, b.high)};
}
#ifndef __clang__
// GCC turns the intrinsics for these back into a DUP where several share the element.
KILN_INLINE Floats multiply_add(Broadcast<float> a, Floats b, Floats c) {
  asm("fmla %0.4s, %1.4s, %2.s[0]" : "+w"(c.low) : "w"(b.low), "w"(a.element));
  asm("fmla %0.4s, %1.4s, %2.s[0]" : "+w"(c.high) : "w"(b.high), "w"(a.element));
  return c;
}
KILN_INLINE Doubles multiply_add(Broadcast<double> a, Doubles b, Doubles c) {
  asm("fmla %0.2d, %1.2d, %2.d[0]" : "+w"(c.low) : "w"(b.low), "w"(a.element));
  asm("fmla %0.2d, %1.2d, %2.d[0]" : "+w"(c.high) : "w"(b.high), "w"(a.element));
  return c;
}
#endif
KILN_INLINE Floats square_root(Floats a) { return {vsqrtq_f32(a.low), vsqrtq_f32(a.high)}; }
KILN_INLINE Doubles square_root(Doubles a) { return {vsqrtq_f64(a.low), vsqrtq_f64(a.high)}; }

KILN_INLINE Floats add_pairs(Floats a, Floats b) {
  return {vpaddq_f32(a.low, a.high), vpaddq_f32(b.low, b.high)};
}
KILN_INLINE Doubles add_pairs(Doubles a, Doubles b) {
  return {vpaddq_f64(a.low, a.high), vpaddq_f64(b.low, b.high)};
}

// Each round moves the lowest bit of a lane's number to the top of its vector's.
KILN_INLINE void transpose_square(float32x4_t* v) {
  KILN_UNROLLED
  for (int round = 0; round < 2; ++round) {
    const float32x4_t rows[] = {v[0], v[1], v[2], v[3]};
    KILN_UNROLLED
    for (int i = 0; i < 2; ++i) {
      v[i] = vuzp1q_f32(rows[2 * i], rows[2 * i + 1]);
      v[2 + i] = vuzp2q_f32(rows[2 * i], rows[2 * i + 1]);
    }
  }
}
KILN_INLINE void transpose_square(float64x2_t* v) {
  const float64x2_t first = vuzp1q_f64(v[0], v[1]);
  v[1] = vuzp2q_f64(v[0], v[1]);
  v[0] = first;
}

template <class T>
KILN_INLINE void transpose(Vec<T>* v) {
  constexpr int each = register_lanes<T>;
  decltype(v->low) left[lanes<T>], right[lanes<T>];
  KILN_UNROLLED
  for (int i = 0; i < lanes<T>; ++i) {
    left[i] = v[i].low;
    right[i] = v[i].high;
  }
  transpose_square(left);
  transpose_square(left + each);
  transpose_square(right);
  transpose_square(right + each);
  KILN_UNROLLED
  for (int i = 0; i < each; ++i) {
    v[i] = {left[i], left[each + i]};
    v[each + i] = {right[i], right[each + i]};
  }
}

}  // namespace
}  // namespace kiln::host

#include "simd/neon_decoder.hpp"
