#pragma once

// The operations of simd/generic.hpp on 512 bits.

KILN_TARGET_BEGIN("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")

#include "simd/x86.hpp"

namespace kiln::host {
namespace {

inline constexpr Simd instruction_set = Simd::avx512;

inline constexpr int patch_rows = 8;
inline constexpr int patch_vectors = 3;
inline constexpr int thin_vectors = 6;

template <class T>
inline constexpr int lanes = 64 / sizeof(T);

template <>
struct Vec<float> {
  __m512 raw;
};
template <>
struct Vec<double> {
  __m512d raw;
};
using Floats = Vec<float>;
using Doubles = Vec<double>;
using Words = std::uint32_t __attribute__((vector_size(64)));
using Shorts = std::uint16_t __attribute__((vector_size(32)));

KILN_INLINE Floats broadcast(float value) { return {_mm512_set1_ps(value)}; }
KILN_INLINE Doubles broadcast(double value) { return {_mm512_set1_pd(value)}; }

KILN_INLINE Floats load(const float* from) { return {_mm512_loadu_ps(from)}; }
KILN_INLINE Doubles load(const double* from) { return {_mm512_loadu_pd(from)}; }
KILN_INLINE Floats load(const half* from) { return {_mm512_cvtph_ps(load_bits<__m256i>(from))}; }
KILN_INLINE Floats load(const bfloat16* from) {
  return {__m512(_mm512_slli_epi32(_mm512_cvtepu16_epi32(load_bits<__m256i>(from)), 16))};
}

KILN_INLINE void store(float* to, Floats v) { _mm512_storeu_ps(to, v.raw); }
KILN_INLINE void store(double* to, Doubles v) { _mm512_storeu_pd(to, v.raw); }
KILN_INLINE void store(half* to, Floats v) {
  store_bits(to, _mm512_maskz_cvtps_ph(0xFFFF, v.raw, _MM_FROUND_TO_NEAREST_INT));
}
KILN_INLINE void store(bfloat16* to, Floats v) {
  store_bits(to, _mm512_cvtepi32_epi16(__m512i(bfloat16_bits(Words(v.raw)))));
}

KILN_INLINE unsigned first_lanes(int count) { return (1U << count) - 1; }
KILN_INLINE Floats load_masked(const float* from, int count) {
  return {_mm512_maskz_loadu_ps(first_lanes(count), from)};
}
KILN_INLINE Doubles load_masked(const double* from, int count) {
  return {_mm512_maskz_loadu_pd(first_lanes(count), from)};
}
KILN_INLINE void store_masked(float* to, Floats v, int count) {
  _mm512_mask_storeu_ps(to, first_lanes(count), v.raw);
}
KILN_INLINE void store_masked(double* to, Doubles v, int count) {
  _mm512_mask_storeu_pd(to, first_lanes(count), v.raw);
}

template <class T>
KILN_INLINE void store_first(T* to, Vec<T> v, int count) {
  store_masked(to, v, count);
}

KILN_INLINE Floats load_between(const float* from, int begin, int end) {
  return {_mm512_maskz_loadu_ps(first_lanes(end) - first_lanes(begin), from)};
}
KILN_INLINE Doubles load_between(const double* from, int begin, int end) {
  return {_mm512_maskz_loadu_pd(first_lanes(end) - first_lanes(begin), from)};
}
KILN_INLINE void store_between(float* to, Floats v, int begin, int end) {
  _mm512_mask_storeu_ps(to, first_lanes(end) - first_lanes(begin), v.raw);
}
KILN_INLINE void store_between(double* to, Doubles v, int begin, int end) {
  _mm512_mask_storeu_pd(to, first_lanes(end) - first_lanes(begin), v.raw);
}

KILN_INLINE void store_bypassing(float* to, Floats v) { _mm512_stream_ps(to, v.raw); }
KILN_INLINE void store_bypassing(double* to, Doubles v) { _mm512_stream_pd(to, v.raw); }

KILN_INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
  return {_mm512_fmadd_ps(a.raw, b.raw, c.raw)};
}
KILN_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
  return {_mm512_fmadd_pd(a.raw, b.raw, c.raw)};
}
KILN_INLINE Floats square_root(Floats a) { return {_mm512_sqrt_ps(a.raw)}; }
KILN_INLINE Doubles square_root(Doubles a) { return {_mm512_sqrt_pd(a.raw)}; }

// Every other lane of a and then of b, from lane `First` on.
template <int First>
KILN_INLINE Floats every_other(Floats a, Floats b) {
  const Words index = Words{0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30} + First;
  return {_mm512_permutex2var_ps(a.raw, __m512i(index), b.raw)};
}
template <int First>
KILN_INLINE Doubles every_other(Doubles a, Doubles b) {
  return {_mm512_permutex2var_pd(a.raw, __m512i{0, 2, 4, 6, 8, 10, 12, 14} + First, b.raw)};
}

template <class T>
KILN_INLINE Vec<T> add_pairs(Vec<T> a, Vec<T> b) {
  return every_other<0>(a, b) + every_other<1>(a, b);
}

// Each round moves the lowest bit of a lane's number to the top of its vector's.
template <class T>
KILN_INLINE void transpose(Vec<T>* v) {
  constexpr int count = lanes<T>;
  KILN_UNROLLED
  for (int round = 0; round < (count == 16 ? 4 : 3); ++round) {
    Vec<T> next[count];
    KILN_UNROLLED
    for (int i = 0; i < count / 2; ++i) {
      next[i] = every_other<0>(v[2 * i], v[2 * i + 1]);
      next[count / 2 + i] = every_other<1>(v[2 * i], v[2 * i + 1]);
    }
    KILN_UNROLLED
    for (int i = 0; i < count; ++i) v[i].raw = next[i].raw;
  }
}

struct Decoder : ByteDecoder<lanes<float>> {
  struct Codes {
    Floats word[2];
  };

  KILN_INLINE static Floats scales(const std::uint8_t* codes) {
    const Shorts bits = e4m3_half_bits(Shorts(_mm256_cvtepi8_epi16(load_bits<__m128i>(codes))));
    return {_mm512_cvtph_ps(__m256i(bits))};
  }

  KILN_INLINE static Floats dots(const std::uint8_t* codes, const std::int8_t* even,
                                 const std::int8_t* odd) {
    return add_pairs(half_dots(codes, even, odd), half_dots(codes + 64, even + 64, odd + 64));
  }

  KILN_INLINE static Codes load_codes(const std::uint8_t* codes) {
    const Floats a{load_bits<__m512>(codes)};
    const Floats b{load_bits<__m512>(codes + 64)};
    return {{every_other<0>(a, b), every_other<1>(a, b)}};
  }

  KILN_INLINE static Floats values(const Codes& codes, int i) {
    const __m512 table = {0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6};
    return {_mm512_permutexvar_ps(__m512i(Words(codes.word[i / 8].raw) >> (i % 8 * 4)), table)};
  }

 private:
  KILN_INLINE static __m512i products(Words nibbles, const std::int8_t* x) {
    const __m512i table = _mm512_broadcast_i32x4(biased_e2m1());
    return _mm512_maddubs_epi16(_mm512_shuffle_epi8(table, __m512i(nibbles & 0x0F0F0F0F)),
                                load_bits<__m512i>(x));
  }

  KILN_INLINE static Floats half_dots(const std::uint8_t* codes, const std::int8_t* even,
                                      const std::int8_t* odd) {
    const auto bytes = load_bits<Words>(codes);
    const __m512i fours = _mm512_add_epi16(products(bytes, even), products(bytes >> 4, odd));
    return {_mm512_cvtepi32_ps(_mm512_madd_epi16(fours, _mm512_set1_epi16(1)))};
  }
};

}  // namespace
}  // namespace kiln::host
