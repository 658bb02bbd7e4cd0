#pragma once

// Vectors of four lanes in plain C++. This file states what each operation does; the others in
// simd/ give the same ones.

#include "forms.hpp"

namespace kiln::host {
namespace {

// A product keeps this many rows of this many vectors in registers, and a thin one four rows of
// this many.
constexpr int patch_rows = 4;
constexpr int patch_vectors = 2;
constexpr int thin_vectors = 2;

template <class T>
constexpr int lanes = 4;

template <class T>
struct Vec {
  T at[4];
};

template <class T, class Lane>
KILN_INLINE Vec<T> by_lane(const Lane& lane) {
  return {{lane(0), lane(1), lane(2), lane(3)}};
}

template <class T>
KILN_INLINE Vec<T> broadcast(T value) {
  return {{value, value, value, value}};
}

// 16-bit types are converted.
template <class T>
KILN_INLINE auto load(const T* from) {
  using Acc = detail::Accumulator<T>;
  return by_lane<Acc>([&](int i) { return detail::convert<Acc>(from[i]); });
}
template <class Out, class T>
KILN_INLINE void store(Out* to, Vec<T> v) {
  KILN_UNROLLED
  for (int i = 0; i < 4; ++i) to[i] = detail::convert<Out>(v.at[i]);
}

// These touch the first `count` elements only. The other lanes load as 0.
template <class T>
KILN_INLINE Vec<T> load_masked(const T* from, int count) {
  return by_lane<T>([&](int i) { return i < count ? from[i] : T{0}; });
}
template <class T>
KILN_INLINE void store_masked(T* to, Vec<T> v, int count) {
  std::copy_n(v.at, count, to);
}

// To an aligned address, past the caches. Other threads see it after `finish_bypass`.
template <class T>
KILN_INLINE void store_bypassing(T* to, Vec<T> v) {
  store(to, v);
}
KILN_INLINE void finish_bypass() {}

template <class T>
KILN_INLINE Vec<T> operator+(Vec<T> a, Vec<T> b) {
  return by_lane<T>([&](int i) { return a.at[i] + b.at[i]; });
}
template <class T>
KILN_INLINE Vec<T> operator-(Vec<T> a, Vec<T> b) {
  return by_lane<T>([&](int i) { return a.at[i] - b.at[i]; });
}
template <class T>
KILN_INLINE Vec<T> operator*(Vec<T> a, Vec<T> b) {
  return by_lane<T>([&](int i) { return a.at[i] * b.at[i]; });
}
template <class T>
KILN_INLINE Vec<T> operator/(Vec<T> a, Vec<T> b) {
  return by_lane<T>([&](int i) { return a.at[i] / b.at[i]; });
}
template <class T>
KILN_INLINE Vec<T> multiply_add(Vec<T> a, Vec<T> b, Vec<T> c) {
  return a * b + c;
}
template <class T>
KILN_INLINE Vec<T> square_root(Vec<T> a) {
  return by_lane<T>([&](int i) { return std::sqrt(a.at[i]); });
}

// The sums of lanes 0 + 1, 2 + 3 and so on of a, and then of b.
template <class T>
KILN_INLINE Vec<T> add_pairs(Vec<T> a, Vec<T> b) {
  return Vec<T>{{a.at[0], a.at[2], b.at[0], b.at[2]}} +
         Vec<T>{{a.at[1], a.at[3], b.at[1], b.at[3]}};
}

// Of as many vectors as there are lanes.
template <class T>
KILN_INLINE void transpose(Vec<T>* v) {
  const Vec<T> rows[] = {v[0], v[1], v[2], v[3]};
  KILN_UNROLLED
  for (int j = 0; j < 4; ++j) v[j] = by_lane<T>([&](int i) { return rows[i].at[j]; });
}

// The rest is for NVFP4, with a block in each lane.

struct CodeTables {
  float scale[256];
  float value[16];
  std::int8_t doubled[16];

  CodeTables() {
    for (unsigned code = 0; code < 256; ++code) scale[code] = detail::decode_e4m3(code) / 256;
    for (unsigned code = 0; code < 16; ++code) {
      doubled[code] = static_cast<std::int8_t>(detail::doubled_e2m1(code));
      value[code] = 0.5F * static_cast<float>(doubled[code]);
    }
  }
};

struct Decoder {
  using Codes = const std::uint8_t*;

  const CodeTables& tables = []() -> const CodeTables& {
    static const CodeTables once;
    return once;
  }();

  // In units of 256, which is what a half makes of their bits.
  KILN_INLINE Vec<float> scales(const std::uint8_t* codes) const {
    return by_lane<float>([&](int i) { return tables.scale[codes[i]]; });
  }

  // Twice the values in the low and in the high half of each byte.
  KILN_INLINE void doubled_values(const std::uint8_t* codes, std::int8_t* even,
                                  std::int8_t* odd) const {
    for (int i = 0; i < 4 * nvfp4_block_bytes; ++i) {
      even[i] = tables.doubled[codes[i] & 15];
      odd[i] = tables.doubled[codes[i] >> 4];
    }
  }

  // Of each block's doubled values with `even` and `odd`, which have a number for each byte. A
  // form may add a constant bias to the values.
  KILN_INLINE Vec<float> dots(const std::uint8_t* codes, const std::int8_t* even,
                              const std::int8_t* odd) const {
    return by_lane<float>([&](int block) {
      int dot = 0;
      for (int i = block * nvfp4_block_bytes; i < (block + 1) * nvfp4_block_bytes; ++i)
        dot += tables.doubled[codes[i] & 15] * even[i] + tables.doubled[codes[i] >> 4] * odd[i];
      return static_cast<float>(dot);
    });
  }

  KILN_INLINE static Codes load_codes(const std::uint8_t* codes) { return codes; }

  // Element i of each block.
  KILN_INLINE Vec<float> values(Codes codes, int i) const {
    return by_lane<float>([&](int block) {
      return tables.value[codes[block * nvfp4_block_bytes + i / 2] >> (i % 2 * 4) & 15];
    });
  }
};

}  // namespace
}  // namespace kiln::host
