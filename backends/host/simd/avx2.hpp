#pragma once

// The operations of simd/generic.hpp on 256 bits, with FMA and F16C.

KILN_TARGET_BEGIN("avx2,fma,f16c")

#include "simd/x86.hpp"

namespace kiln::host {
namespace {

inline constexpr Simd instruction_set = Simd::avx2;

inline constexpr int patch_rows = 4;
inline constexpr int patch_vectors = 3;
inline constexpr int thin_vectors = 3;

template <class T>
inline constexpr int lanes = 32 / sizeof(T);

template <>
struct Vec<float> {
  __m256 raw;
};
template <>
struct Vec<double> {
  __m256d raw;
};
using Floats = Vec<float>;
using Doubles = Vec<double>;
using Words = std::uint32_t __attribute__((vector_size(32)));
using Shorts = std::uint16_t __attribute__((vector_size(16)));

KILN_INLINE Floats broadcast(float value) { return {_mm256_set1_ps(value)}; }
KILN_INLINE Doubles broadcast(double value) { return {_mm256_set1_pd(value)}; }

KILN_INLINE Floats load(const float* from) { return {_mm256_loadu_ps(from)}; }
KILN_INLINE Doubles load(const double* from) { return {_mm256_loadu_pd(from)}; }
KILN_INLINE Floats load(const half* from) { return {_mm256_cvtph_ps(load_bits<__m128i>(from))}; }
KILN_INLINE Floats load(const bfloat16* from) {
  return {__m256(_mm256_slli_epi32(_mm256_cvtepu16_epi32(load_bits<__m128i>(from)), 16))};
}

KILN_INLINE void store(float* to, Floats v) { _mm256_storeu_ps(to, v.raw); }
KILN_INLINE void store(double* to, Doubles v) { _mm256_storeu_pd(to, v.raw); }
KILN_INLINE void store(half* to, Floats v) {
  store_bits(to, _mm256_cvtps_ph(v.raw, _MM_FROUND_TO_NEAREST_INT));
}
KILN_INLINE void store(bfloat16* to, Floats v) {
  const auto bits = __m256i(bfloat16_bits(Words(v.raw)));
  store_bits(to, _mm_packus_epi32(_mm256_castsi256_si128(bits), _mm256_extracti128_si256(bits, 1)));
}

KILN_INLINE __m256i first_words(int count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
KILN_INLINE Floats load_masked(const float* from, int count) {
  return {_mm256_maskload_ps(from, first_words(count))};
}
KILN_INLINE Doubles load_masked(const double* from, int count) {
  return {_mm256_maskload_pd(from, first_words(2 * count))};
}
KILN_INLINE void store_masked(float* to, Floats v, int count) {
  _mm256_maskstore_ps(to, first_words(count), v.raw);
}
KILN_INLINE void store_masked(double* to, Doubles v, int count) {
  _mm256_maskstore_pd(to, first_words(2 * count), v.raw);
}

// In pieces, since Zen 3 runs a masked store from microcode.
template <class T>
KILN_INLINE void store_first(T* to, Vec<T> v, int count) {
  if (count == lanes<T>) return store(to, v);
  const int words = count * int{sizeof(T) / 4};
  auto* const first = reinterpret_cast<float*>(to);
  __m128 piece = _mm256_castps256_ps128(__m256(v.raw));
  if ((words & 4) != 0) {
    store_bits(first, piece);
    piece = _mm256_extractf128_ps(__m256(v.raw), 1);
  }
  if ((words & 2) != 0) {
    store_bits(first + (words & 4), __m128d(piece)[0]);
    piece = _mm_movehl_ps(piece, piece);
  }
  if ((words & 1) != 0) store_bits(first + (words & 6), piece[0]);
}

KILN_INLINE Floats load_between(const float* from, int begin, int end) {
  return {_mm256_maskload_ps(from, first_words(begin) ^ first_words(end))};
}
KILN_INLINE Doubles load_between(const double* from, int begin, int end) {
  return {_mm256_maskload_pd(from, first_words(2 * begin) ^ first_words(2 * end))};
}
KILN_INLINE void store_between(float* to, Floats v, int begin, int end) {
  _mm256_maskstore_ps(to, first_words(begin) ^ first_words(end), v.raw);
}
KILN_INLINE void store_between(double* to, Doubles v, int begin, int end) {
  _mm256_maskstore_pd(to, first_words(2 * begin) ^ first_words(2 * end), v.raw);
}

KILN_INLINE void store_bypassing(float* to, Floats v) { _mm256_stream_ps(to, v.raw); }
KILN_INLINE void store_bypassing(double* to, Doubles v) { _mm256_stream_pd(to, v.raw); }

KILN_INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
  return {_mm256_fmadd_ps(a.raw, b.raw, c.raw)};
}
KILN_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
  return {_mm256_fmadd_pd(a.raw, b.raw, c.raw)};
}
KILN_INLINE Floats square_root(Floats a) { return {_mm256_sqrt_ps(a.raw)}; }
KILN_INLINE Doubles square_root(Doubles a) { return {_mm256_sqrt_pd(a.raw)}; }

// Shuffles work within halves, and leave the middle quarters exchanged.
KILN_INLINE __m256d in_order(__m256d v) { return _mm256_permute4x64_pd(v, 0xD8); }
KILN_INLINE __m256 in_order(__m256 v) { return __m256(in_order(__m256d(v))); }

KILN_INLINE Floats add_pairs(Floats a, Floats b) {
  return {in_order(_mm256_hadd_ps(a.raw, b.raw))};
}
KILN_INLINE Doubles add_pairs(Doubles a, Doubles b) {
  return {in_order(_mm256_hadd_pd(a.raw, b.raw))};
}

KILN_INLINE void transpose(Floats* v) {
  __m256 fours[8];
  KILN_UNROLLED
  for (int i = 0; i < 8; i += 4) {
    const __m256 low[] = {_mm256_unpacklo_ps(v[i].raw, v[i + 1].raw),
                          _mm256_unpacklo_ps(v[i + 2].raw, v[i + 3].raw)};
    const __m256 high[] = {_mm256_unpackhi_ps(v[i].raw, v[i + 1].raw),
                           _mm256_unpackhi_ps(v[i + 2].raw, v[i + 3].raw)};
    fours[i] = _mm256_shuffle_ps(low[0], low[1], 0x44);
    fours[i + 1] = _mm256_shuffle_ps(low[0], low[1], 0xEE);
    fours[i + 2] = _mm256_shuffle_ps(high[0], high[1], 0x44);
    fours[i + 3] = _mm256_shuffle_ps(high[0], high[1], 0xEE);
  }
  KILN_UNROLLED
  for (int i = 0; i < 4; ++i) {
    v[i].raw = _mm256_permute2f128_ps(fours[i], fours[i + 4], 0x20);
    v[i + 4].raw = _mm256_permute2f128_ps(fours[i], fours[i + 4], 0x31);
  }
}
KILN_INLINE void transpose(Doubles* v) {
  const __m256d twos[] = {
      _mm256_unpacklo_pd(v[0].raw, v[1].raw), _mm256_unpackhi_pd(v[0].raw, v[1].raw),
      _mm256_unpacklo_pd(v[2].raw, v[3].raw), _mm256_unpackhi_pd(v[2].raw, v[3].raw)};
  KILN_UNROLLED
  for (int i = 0; i < 2; ++i) {
    v[i].raw = _mm256_permute2f128_pd(twos[i], twos[i + 2], 0x20);
    v[i + 2].raw = _mm256_permute2f128_pd(twos[i], twos[i + 2], 0x31);
  }
}

struct Decoder : ByteDecoder<lanes<float>> {
  struct Codes {
    Words word[2];
  };

  KILN_INLINE static Floats scales(const std::uint8_t* codes) {
    const __m128i bytes = _mm_cvtsi64_si128(load_bits<long long>(codes));
    return {_mm256_cvtph_ps(__m128i(e4m3_half_bits(Shorts(_mm_cvtepi8_epi16(bytes)))))};
  }

  KILN_INLINE static Floats dots(const std::uint8_t* codes, const std::int8_t* even,
                                 const std::int8_t* odd) {
    const __m256i eights =
        _mm256_hadd_epi16(fours(codes, even, odd), fours(codes + 32, even + 32, odd + 32));
    return {in_order(_mm256_cvtepi32_ps(_mm256_madd_epi16(eights, _mm256_set1_epi16(1))))};
  }

  KILN_INLINE static Codes load_codes(const std::uint8_t* codes) {
    const auto a = load_bits<__m256>(codes);
    const auto b = load_bits<__m256>(codes + 32);
    return {{Words(in_order(_mm256_shuffle_ps(a, b, 0x88))),
             Words(in_order(_mm256_shuffle_ps(a, b, 0xDD)))}};
  }

  // The table has each magnitude's code beside its sign bit, so that one xor cancels the code and
  // brings in the sign.
  KILN_INLINE static Floats values(const Codes& codes, int i) {
    const Words table = Words(__m256{0, 0.5, 1, 1.5, 2, 3, 4, 6}) ^ Words { 0, 1, 2, 3, 4, 5, 6, 7 }
                                                                        << 28;
    const Words code = codes.word[i / 8] >> (i % 8 * 4);
    return {__m256(Words(_mm256_permutevar8x32_epi32(__m256i(table), __m256i(code))) ^ code << 28)};
  }

 private:
  KILN_INLINE static __m256i products(Words nibbles, const std::int8_t* x) {
    const __m256i table = _mm256_broadcastsi128_si256(biased_e2m1());
    return _mm256_maddubs_epi16(_mm256_shuffle_epi8(table, __m256i(nibbles & 0x0F0F0F0F)),
                                load_bits<__m256i>(x));
  }

  KILN_INLINE static __m256i fours(const std::uint8_t* codes, const std::int8_t* even,
                                   const std::int8_t* odd) {
    const auto bytes = load_bits<Words>(codes);
    return _mm256_add_epi16(products(bytes, even), products(bytes >> 4, odd));
  }
};

}  // namespace
}  // namespace kiln::host
