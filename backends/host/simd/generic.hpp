#pragma once

// Vectors of four lanes, without intrinsics. This file states what each operation does; the others
// in simd/ give the same ones.

namespace kiln::host {
namespace {

inline constexpr Simd instruction_set = Simd::plain;

// A product keeps this many rows of this many vectors in registers, and a thin one four rows of
// this many.
inline constexpr int patch_rows = 4;
inline constexpr int patch_vectors = 2;
inline constexpr int thin_vectors = 2;

template <class T>
inline constexpr int lanes = 4;

// GCC's and Clang's generic vectors, which become whatever the processor has.
template <class T>
struct Vec;
template <>
struct Vec<float> {
  using Lanes = float __attribute__((vector_size(16)));
  Lanes at;
};
template <>
struct Vec<double> {
  using Lanes = double __attribute__((vector_size(32), aligned(16)));
  Lanes at;
};

template <class T, class Lane>
KILN_INLINE Vec<T> by_lane(const Lane& lane) {
  return {typename Vec<T>::Lanes{lane(0), lane(1), lane(2), lane(3)}};
}

// An instruction set may return a type derived from Vec, which is quicker as the first operand of
// `multiply_add`.
template <class T>
KILN_INLINE Vec<T> broadcast(T value) {
  return by_lane<T>([&](int /*i*/) { return value; });
}

template <class T>
KILN_INLINE Vec<T> load(const T* from) {
  Vec<T> v;
  std::memcpy(&v, from, sizeof(v));
  return v;
}

// 16-bit types are converted, by the steps of half.hpp.
using Words = std::uint32_t __attribute__((vector_size(16)));
using Integers = std::int32_t __attribute__((vector_size(16)));
KILN_INLINE Vec<float> load(const bfloat16* from) {
  return {Vec<float>::Lanes(Words{from[0].bits, from[1].bits, from[2].bits, from[3].bits} << 16)};
}
KILN_INLINE Vec<float> load(const half* from) {
  const Integers code = {from[0].bits, from[1].bits, from[2].bits, from[3].bits};
  const Integers magnitude = code & 0x7FFF;
  const Integers rebias = ((magnitude >= 0x7C00) & 112) + 112;
  const auto subnormal = Integers(__builtin_convertvector(magnitude, Vec<float>::Lanes) * 0x1p-24F);
  const Integers bits = magnitude < 0x400 ? subnormal : (magnitude << 13) + (rebias << 23);
  return {Vec<float>::Lanes(Words(bits) | Words(code & 0x8000) << 16)};
}

template <class Out, class T>
KILN_INLINE void store(Out* to, Vec<T> v) {
  if constexpr (detail::is_real<Out>) {
    std::memcpy(to, &v, sizeof(v));
  } else {
    for (int i = 0; i < 4; ++i) to[i] = detail::convert<Out>(v.at[i]);
  }
}

// These touch the first `count` elements only. The other lanes load as 0.
template <class T>
KILN_INLINE Vec<T> load_masked(const T* from, int count) {
  return by_lane<T>([&](int i) { return i < count ? from[i] : T{0}; });
}
template <class T>
KILN_INLINE void store_masked(T* to, Vec<T> v, int count) {
  for (int i = 0; i < count; ++i) to[i] = v.at[i];
}

// The same for the lanes from `begin` to `end`, which is not before it.
template <class T>
KILN_INLINE Vec<T> load_between(const T* from, int begin, int end) {
  return by_lane<T>([&](int i) { return begin <= i && i < end ? from[i] : T{0}; });
}
template <class T>
KILN_INLINE void store_between(T* to, Vec<T> v, int begin, int end) {
  for (int i = begin; i < end; ++i) to[i] = v.at[i];
}

// `store_masked` for a loop that does little else. It may branch on the count, in more code.
template <class T>
KILN_INLINE void store_first(T* to, Vec<T> v, int count) {
  store_masked(to, v, count);
}

// To an aligned address, past the caches. Other threads see it after `finish_bypass`.
template <class T>
KILN_INLINE void store_bypassing(T* to, Vec<T> v) {
  store(to, v);
}
KILN_INLINE void finish_bypass() {}

template <class T>
KILN_INLINE Vec<T> operator+(Vec<T> a, Vec<T> b) {
  return {a.at + b.at};
}
template <class T>
KILN_INLINE Vec<T> operator-(Vec<T> a, Vec<T> b) {
  return {a.at - b.at};
}
template <class T>
KILN_INLINE Vec<T> operator*(Vec<T> a, Vec<T> b) {
  return {a.at * b.at};
}
template <class T>
KILN_INLINE Vec<T> operator/(Vec<T> a, Vec<T> b) {
  return {a.at / b.at};
}
// The compiler cannot fuse this one with an addition that follows.
template <class T>
KILN_INLINE Vec<T> unfused_product(Vec<T> a, Vec<T> b) {
  Vec<T> product = a * b;
  asm("" : "+m"(product));
  return product;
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
  using Lanes = typename Vec<T>::Lanes;
  return {Lanes{a.at[0], a.at[2], b.at[0], b.at[2]} + Lanes{a.at[1], a.at[3], b.at[1], b.at[3]}};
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

  CodeTables() {
    for (unsigned code = 0; code < 256; ++code) scale[code] = detail::decode_e4m3(code) / 256;
    for (unsigned code = 0; code < 16; ++code)
      value[code] = 0.5F * static_cast<float>(detail::doubled_e2m1(code));
  }
};

struct Decoder {
  static constexpr int bytes = 4 * nvfp4_block_bytes;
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
  KILN_INLINE static void doubled_values(const std::uint8_t* codes, std::int8_t* even,
                                         std::int8_t* odd) {
    // Arithmetic on bytes, which compilers vectorise, as they do not a table.
    const auto doubled = [](std::uint8_t code) {
      const auto size = static_cast<std::int8_t>(code & 7);
      const auto value =
          static_cast<std::int8_t>(size + (size > 4 ? size - 4 : 0) + (size == 7 ? 2 : 0));
      return static_cast<std::int8_t>((code & 8) != 0 ? -value : value);
    };
    for (int i = 0; i < bytes; ++i) {
      even[i] = doubled(codes[i]);
      odd[i] = doubled(codes[i] >> 4);
    }
  }

  // Of each block's doubled values with `even` and `odd`, which have a number for each byte. An
  // instruction set may add a constant bias to the values.
  static Vec<float> dots(const std::uint8_t* codes, const std::int8_t* even,
                         const std::int8_t* odd) {
    std::int8_t low[bytes];
    std::int8_t high[bytes];
    std::int16_t products[bytes];
    doubled_values(codes, low, high);
    for (int i = 0; i < bytes; ++i)
      products[i] = static_cast<std::int16_t>(low[i] * even[i] + high[i] * odd[i]);
    return by_lane<float>([&](int block) {
      std::int16_t dot = 0;
      for (int i = 0; i < nvfp4_block_bytes; ++i)
        dot = static_cast<std::int16_t>(dot + products[block * nvfp4_block_bytes + i]);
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
