#pragma once

#include <cstdint>
#include <kiln/base/ieee.hpp>

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

namespace kiln {
namespace detail {

// Drops the low `count` bits, rounding to nearest with ties to even.
KILN_FUNCTION std::uint32_t shift_rounded(std::uint32_t bits, int count) {
  return (bits + ((1U << (count - 1)) - 1) + ((bits >> count) & 1)) >> count;
}

KILN_FUNCTION std::uint16_t encode_half(float value) {
#ifdef __CUDA_ARCH__
  return __half_as_ushort(__float2half_rn(value));
#elif defined(KILN_COMPILING_FOR_DEVICE)
  return bit_cast<std::uint16_t>(static_cast<_Float16>(value));
#else
  const std::uint32_t bits = ieee::bits_of(value);
  const std::uint32_t sign = (bits >> 16) & 0x8000;
  const std::uint32_t magnitude = bits & 0x7FFFFFFF;
  const auto exponent = static_cast<int>(magnitude >> 23) - 127;
  std::uint32_t code = 0;
  if (magnitude > 0x7F800000) {
    code = 0x7FFF;
  } else if (exponent > 15) {
    code = 0x7C00;
  } else if (exponent >= -14) {
    code = shift_rounded(magnitude - ((127U - 15U) << 23), 13);
  } else if (exponent >= -25) {
    code = shift_rounded((magnitude & 0x7FFFFF) | 0x800000, -1 - exponent);
  }
  return static_cast<std::uint16_t>(sign | code);
#endif
}

KILN_FUNCTION float decode_half(std::uint16_t code) {
#ifdef __CUDA_ARCH__
  return __half2float(__ushort_as_half(code));
#elif defined(KILN_COMPILING_FOR_DEVICE)
  return static_cast<float>(bit_cast<_Float16>(code));
#elif defined(__aarch64__) && defined(__ARM_FP16_FORMAT_IEEE) && !defined(__CUDACC__)
  return bit_cast<__fp16>(code);
#else
  const std::uint32_t sign = (code & 0x8000U) << 16;
  const std::uint32_t magnitude = code & 0x7FFFU;
  const std::uint32_t rebias = magnitude >= 0x7C00 ? 255 - 31 : 127 - 15;
  // Subnormals go through an integer conversion, which flush-to-zero modes leave alone.
  const std::uint32_t bits = magnitude < 0x400
                                 ? bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F)
                                 : (magnitude << 13) + (rebias << 23);
  return bit_cast<float>(sign | bits);
#endif
}

KILN_FUNCTION std::uint16_t encode_bfloat16(float value) {
#ifdef __CUDA_ARCH__
  return __bfloat16_as_ushort(__float2bfloat16_rn(value));
#else
  const std::uint32_t bits = ieee::bits_of(value);
  const bool is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
  return static_cast<std::uint16_t>(is_nan ? 0x7FFF : shift_rounded(bits, 16));
#endif
}

}  // namespace detail

// Both types may alias, because Kiln reads Kokkos's own 16-bit types through them.

/// IEEE binary16, for storage. Conversion from float rounds to nearest, ties to even.
struct __attribute__((may_alias)) half {
  std::uint16_t bits;

  half() = default;
  KILN_FUNCTION explicit half(float value) : bits(detail::encode_half(value)) {}
  KILN_FUNCTION explicit operator float() const { return detail::decode_half(bits); }
};

/// The upper half of a float, for storage. Conversion from float rounds to nearest, ties to even.
struct __attribute__((may_alias)) bfloat16 {
  std::uint16_t bits;

  bfloat16() = default;
  KILN_FUNCTION explicit bfloat16(float value) : bits(detail::encode_bfloat16(value)) {}
  KILN_FUNCTION explicit operator float() const {
    return detail::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16);
  }
};

}  // namespace kiln
