#pragma once

// Decodes NVFP4 in registers. A value times its block's scale is exact in half and in bfloat16, so
// the tensor cores can take it as it is.

#include <cuda_fp8.h>

#include "ptx/permute.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda {

// Eight neighbours along k, in the order that is cheapest to decode: pair j holds numbers j and
// j + 4.
template <class T>
struct Widened {
  static constexpr float unit = std::is_same_v<T, half> ? 0x1p-14F : 0x1p-126F;
  std::uint32_t pair[4];
};

// The other operand of a product must be in that order too.
template <class T>
__device__ Widened<T> in_decoded_order(const std::uint32_t (&neighbours)[4]) {
  Widened<T> numbers;
#pragma unroll
  for (int j = 0; j < 4; ++j)
    numbers.pair[j] =
        ptx::permute(neighbours[j / 2], neighbours[j / 2 + 2], j % 2 == 0 ? 0x5410 : 0x7632);
  return numbers;
}

// A code's bits become the sign and the lowest bits of the exponent, so each number is the value
// times `Widened<T>::unit`. One selection opens the gap below the sign in two pairs at once.
template <class T>
__device__ Widened<T> widen(std::uint32_t codes) {
  constexpr int gap = std::is_same_v<T, half> ? 3 : 6;
  constexpr int apart = std::is_same_v<T, half> ? 2 : 1;  // Pairs whose fields do not collide.
  constexpr std::uint32_t signs = 0x80008000;
  constexpr std::uint32_t fields = signs | 0x70007000 >> gap;
  Widened<T> values;
#pragma unroll
  for (const int j : {3, apart}) {
    const int up = 12 - 4 * j;
    const std::uint32_t both = ptx::select_bits(signs | signs >> 4 * apart, codes << up,
                                                up == 0 ? codes >> gap : codes << (up - gap));
    values.pair[j] = both & fields;
    values.pair[j - apart] = both << 4 * apart & fields;
  }
  return values;
}

// Two e4m3 codes. Without the instruction for it, the toolkit's conversion would branch and loop.
inline __device__ __half2 widen_scales(std::uint16_t codes) {
#if __CUDA_ARCH__ >= 890
  return __nv_cvt_fp8x2_to_halfraw2(codes, __NV_E4M3);
#else
  const std::uint32_t high = ptx::permute(codes, 0, 0x1404);
  const std::uint32_t magnitudes = high >> 1 & 0x3F803F80;  // As halves, 2⁻⁸ of the scales.
  const std::uint32_t nans = (magnitudes + 0x00800080) & 0x40004000;
  const std::uint32_t bits = (high & 0x80008000) | magnitudes | nans;
  return __hmul2(reinterpret_cast<const __half2&>(bits), __float2half2_rn(0x1p8F));
#endif
}

// Decoded numbers are in this unit, the least that leaves half room for the largest scale.
inline constexpr float decoded_unit = 0x1p7F;

// The scales of two neighbouring blocks.
template <class T>
class BlockScales {
 public:
  __device__ explicit BlockScales(std::uint16_t codes) {
    constexpr float boost = 1 / (decoded_unit * Widened<T>::unit);
    const __half2 scales = widen_scales(codes);
    if constexpr (std::is_same_v<T, half>) {
      scales_ = __hmul2(scales, __float2half2_rn(boost));
    } else {
      scales_ = __floats2bfloat162_rn(boost * __low2float(scales), boost * __high2float(scales));
    }
  }

  // Eight values of one of the blocks, times its scale.
  __device__ Widened<T> times(int block, std::uint32_t codes) const {
    const auto scale = block == 0 ? scales_.x : scales_.y;
    Widened<T> values = widen<T>(codes);
#pragma unroll
    for (std::uint32_t& pair : values.pair) {
      const Pair product = __hmul2(reinterpret_cast<const Pair&>(pair), Pair(scale, scale));
      pair = reinterpret_cast<const std::uint32_t&>(product);
    }
    return values;
  }

 private:
  using Pair = std::conditional_t<std::is_same_v<T, half>, __half2, __nv_bfloat162>;

  Pair scales_;
};

}  // namespace kiln::cuda
