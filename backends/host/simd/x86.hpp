#pragma once

// What AVX2 and AVX-512 share.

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

template <class Raw>
KILN_INLINE Raw load_bits(const void* from) {
  Raw raw;
  std::memcpy(&raw, from, sizeof(raw));
  return raw;
}
template <class Raw>
KILN_INLINE void store_bits(void* to, Raw raw) {
  std::memcpy(to, &raw, sizeof(raw));
}

// Rounds floats' bits to those of bfloat16, in the low half of each word.
template <class Words>
KILN_INLINE Words bfloat16_bits(Words bits) {
  const Words rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  return (bits & 0x7FFFFFFF) > 0x7F800000 ? Words{} + 0x7FFF : rounded;
}

// Turns sign-extended e4m3 codes into the bits of halves 256 times smaller. Only the NaN's
// magnitude carries into the top bit of the exponent.
template <class Shorts>
KILN_INLINE Shorts e4m3_half_bits(Shorts codes) {
  const Shorts bits = codes << 7 & 0xBF80;
  return bits | ((bits + 0x80) & 0x4000);
}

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
