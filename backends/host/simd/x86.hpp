#pragma once

// What AVX2 and AVX-512 share.

#include "simd/bits.hpp"

namespace kiln::host {
namespace {

template <class T>
struct Vec;

template <class T>
KILN_INLINE Vec<T> operator+(Vec<T> a, Vec<T> b) {
  return {a.raw + b.raw};
}
template <class T>
KILN_INLINE Vec<T> operator-(Vec<T> a, Vec<T> b) {
  return {a.raw - b.raw};
}
template <class T>
KILN_INLINE Vec<T> operator*(Vec<T> a, Vec<T> b) {
  return {a.raw * b.raw};
}
template <class T>
KILN_INLINE Vec<T> operator/(Vec<T> a, Vec<T> b) {
  return {a.raw / b.raw};
}

template <class T>
KILN_INLINE Vec<T> unfused_product(Vec<T> a, Vec<T> b) {
  Vec<T> product = a * b;
  asm("" : "+v"(product.raw));
  return product;
}

KILN_INLINE void finish_bypass() { _mm_sfence(); }

// The byte shuffle's table.
KILN_INLINE __m128i doubled_e2m1() {
  return _mm_setr_epi8(0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12);
}
// One side of a product of bytes must be unsigned.
KILN_INLINE __m128i biased_e2m1() { return _mm_add_epi8(doubled_e2m1(), _mm_set1_epi8(12)); }

template <int Blocks>
struct ByteDecoder {
  KILN_INLINE static void doubled_values(const std::uint8_t* codes, std::int8_t* even,
                                         std::int8_t* odd) {
    const __m128i low = _mm_set1_epi8(15);
    for (int i = 0; i < Blocks * nvfp4_block_bytes; i += 16) {
      const auto bytes = load_bits<__m128i>(codes + i);
      store_bits(even + i, _mm_shuffle_epi8(doubled_e2m1(), bytes & low));
      store_bits(odd + i, _mm_shuffle_epi8(doubled_e2m1(), _mm_srli_epi16(bytes, 4) & low));
    }
  }
};

}  // namespace
}  // namespace kiln::host
