#pragma once

// How a lane multiplies its slice of several rows by the same slice of x, for each kind of vector.
//
// A product has `load`, which fetches the slice of x or zeros, `add`, which accumulates it, and
// `sum`, which gives the lane's share of a row in units of `unit`. Every lane of a warp calls
// `add`. With `resident` blocks on a multiprocessor, it has the registers to issue a step's loads
// together.

#include "blocks/nvfp4_decode.cuh"
#include "blocks/vector_loads.cuh"
#include "ptx/mma.cuh"
#include "ptx/permute.cuh"

namespace kiln::cuda::gemv {

using Byte = std::uint8_t;

// One, two or four neighbouring blocks of a row.
template <int Blocks>
struct Slice {
  using ScaleCodes = std::conditional_t<Blocks == 4, std::uint32_t, std::uint16_t>;

  std::uint32_t word[2 * Blocks];
  ScaleCodes scale_codes;

  // Of blocks 2·pair and 2·pair + 1.
  __device__ __half2 scales(int pair = 0) const {
    return widen_scales(static_cast<std::uint16_t>(scale_codes >> 16 * pair));
  }
  __device__ float scale(int block) const {
    return block % 2 == 0 ? __low2float(scales(block / 2)) : __high2float(scales(block / 2));
  }
};

template <int Blocks>
__device__ auto load_scale_codes(const Byte* address) {
  using Codes = typename Slice<Blocks>::ScaleCodes;
  return Blocks == 1 ? Codes{*address} : *reinterpret_cast<const Codes*>(address);
}

// What the products with an NVFP4 vector share.
template <int Blocks>
class QuantisedVector {
 public:
  using Vector = Nvfp4Array<const Byte>;

  __device__ QuantisedVector(const Vector& x, Index member)
      : values_(&x.values(0, member, 0)),
        scales_(x.scale_row(0, member).first),
        tile_gap_(x.is_tiled() ? detail::scale_tile_bytes - detail::scale_tile_blocks : 0) {}

  __device__ void load(unsigned block, bool counts) {
    const auto words = load_words<2 * Blocks>(values_ + block * nvfp4_block_bytes);
    memcpy(x_.word, words.at, sizeof(x_.word));
    const unsigned offset = block + block / detail::scale_tile_blocks * tile_gap_;
    x_.scale_codes = counts ? load_scale_codes<Blocks>(scales_ + offset) : 0;
  }

 protected:
  const Byte* values_;
  const Byte* scales_;
  unsigned tile_gap_;
  Slice<Blocks> x_;
};

// Doubled e2m1 values are small integers, so a byte permutation decodes four at once and dp4a sums
// a block exactly.
template <int Rows, int Blocks>
class IntegerProduct : public QuantisedVector<Blocks> {
 public:
  using QuantisedVector<Blocks>::QuantisedVector;
  static constexpr float unit = 0.25F;
  static constexpr int resident = 7;

  __device__ void add(const Slice<Blocks> (&a)[Rows]) {
#pragma unroll
    for (int block = 0; block < Blocks; ++block) add_block(a, block);
  }

  __device__ float sum(int row) const { return sum_[row]; }

 private:
  // The doubled magnitudes of four codes, a byte each. Codes of the other sign give 0, because
  // their top bit selects the sign of a table entry.
  struct Magnitudes {
    std::uint32_t positive, negative;
  };

  __device__ Magnitudes decode(std::uint32_t word, int half_word) const {
    constexpr std::uint32_t high = 0x0C080604;
    std::uint32_t flipped = ptx::opaque_xor(word, 0x88888888);
    if (half_word == 1) {
      // A shift by 16, on another unit than the permutations use.
      word = __dp2a_lo(word, 0x100U, 0U);
      flipped = __dp2a_lo(flipped, 0x100U, 0U);
    }
    return {ptx::permute(low_, high, word), ptx::permute(low_, high, flipped)};
  }

  __device__ void add_block(const Slice<Blocks> (&a)[Rows], int block) {
    // An integer added to the bits of 1.5·2²³ is that float plus the integer, with no conversion.
    constexpr float bias = 0x1.8p23F;
    int dot[Rows];
#pragma unroll
    for (int row = 0; row < Rows; ++row) dot[row] = __float_as_int(bias);
#pragma unroll
    for (int quad = 0; quad < 4; ++quad) {
      const int word = 2 * block + quad / 2;
      const Magnitudes mx = decode(this->x_.word[word], quad % 2);
      // Bytewise differences; the top bit set beforehand stops borrows between bytes.
      constexpr std::uint32_t tops = 0x80808080;
      const auto plus = static_cast<int>((mx.positive + tops - mx.negative) ^ tops);
      const auto minus = static_cast<int>((mx.negative + tops - mx.positive) ^ tops);
#pragma unroll
      for (int row = 0; row < Rows; ++row) {
        const Magnitudes ma = decode(a[row].word[word], quad % 2);
        dot[row] = __dp4a(static_cast<int>(ma.positive), plus, dot[row]);
        dot[row] = __dp4a(static_cast<int>(ma.negative), minus, dot[row]);
      }
    }
    // Exact: bias·scale has few bits, and so has the difference.
    const float x_scale = this->x_.scale(block);
#pragma unroll
    for (int row = 0; row < Rows; ++row)
      sum_[row] += fmaf(__int_as_float(dot[row]), x_scale, -bias * x_scale) * a[row].scale(block);
  }

  // threadIdx.y is 0. A plain constant would be moved into a register again for each use.
  std::uint32_t low_ = 0x03020100 + threadIdx.y;
  float sum_[Rows] = {};
};

// What the products with an unquantised vector share.
template <class T, int Blocks>
class UnquantizedVector {
 public:
  using Vector = Strided<const T, 2>;
  static constexpr int resident = 6;

  __device__ UnquantizedVector(const Vector& x, Index member) : values_(&x(member, 0)) {}

  __device__ void load(unsigned block, bool counts) {
    const auto* from = reinterpret_cast<const std::uint32_t*>(values_ + block * nvfp4_block);
#pragma unroll
    for (int i = 0; i < packs; ++i) x_[i] = counts ? load_words<words>(from + words * i) : Words{};
  }

 protected:
  static constexpr int words = Blocks == 4 ? 8 : 4;
  static constexpr int packs = Blocks * nvfp4_block * sizeof(T) / (4 * words);
  using Words = Pack<std::uint32_t, words>;

  const T* values_;
  Words x_[packs];
};

// Of the upper or lower half of a tensor-core result, the entry on the diagonal if this lane has
// one.
inline __device__ float on_diagonal(const float (&sums)[4], int lower) {
  const int lane = threadIdx.x % warp_size;
  const float* own = &sums[2 * lower];
  return lane % 4 != lane / 8 ? 0 : lane / 4 % 2 == 0 ? own[0] : own[1];
}

// A value times its block's scale is exact in 16 bits, so the tensor cores can multiply it by x and
// accumulate in float. Four lanes supply a row of one operand and the same column of the other, so
// their sum lands on the diagonal of the result; the rest is ignored.
template <class T, int Rows, int Blocks>
class TensorProduct : public UnquantizedVector<T, Blocks> {
 public:
  using UnquantizedVector<T, Blocks>::UnquantizedVector;
  static constexpr int resident = 7;
  static constexpr float unit = decoded_unit;

  __device__ void add(const Slice<Blocks> (&a)[Rows]) {
#pragma unroll
    for (int word = 0; word < 2 * Blocks; ++word) {
      const Widened<T> x = in_decoded_order<T>(this->x_[word].at);
#pragma unroll
      for (int row = 0; row < Rows; row += 2) {
        const Widened<T> upper = scaled(a[row], word);
        const Widened<T> lower = scaled(a[row + 1], word);
#pragma unroll
        for (int j = 0; j < 4; j += 2) {
          const std::uint32_t left[] = {upper.pair[j], lower.pair[j], upper.pair[j + 1],
                                        lower.pair[j + 1]};
          ptx::mma_in<T>(sums_[row / 2], left, {x.pair[j], x.pair[j + 1]});
        }
      }
    }
  }

  __device__ float sum(int row) const { return on_diagonal(sums_[row / 2], row % 2); }

 private:
  __device__ static Widened<T> scaled(const Slice<Blocks>& a, int word) {
    return BlockScales<T>(a.scale_codes).times(word / 2, a.word[word]);
  }

  float sums_[Rows / 2][4] = {};
};

template <int Rows>
class FloatProduct : public UnquantizedVector<float, 1> {
 public:
  using UnquantizedVector::UnquantizedVector;
  static constexpr float unit = 1 / Widened<half>::unit;

  __device__ void add(const Slice<1> (&a)[Rows]) {
    float x[2][8];
    memcpy(x, x_, sizeof(x));
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      float dot = 0;
#pragma unroll
      for (int word = 0; word < 2; ++word) {
        const Widened<half> values = widen<half>(a[row].word[word]);
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          const float2 pair = __half22float2(reinterpret_cast<const __half2&>(values.pair[j]));
          dot = fmaf(pair.x, x[word][j], dot);
          dot = fmaf(pair.y, x[word][j + 4], dot);
        }
      }
      sum_[row] = fmaf(dot, a[row].scale(0), sum_[row]);
    }
  }

  __device__ float sum(int row) const { return sum_[row]; }

 private:
  float sum_[Rows] = {};
};

}  // namespace kiln::cuda::gemv
