#pragma once

#include <kiln/half.hpp>

namespace kiln::detail {

// Twice the e2m1 value in the low four bits, which is always an integer.
KILN_FUNCTION int doubled_e2m1(unsigned code) {
  const auto magnitude = static_cast<int>((0xC8643210U >> (4 * (code & 7))) & 15);
  return (code & 8) != 0 ? -magnitude : magnitude;
}

// The value itself. Code 8 is −0.
KILN_FUNCTION double decode_e2m1(unsigned code) {
  const std::uint64_t sign = std::uint64_t{code >> 3 & 1} << 63;
  return ieee::from_bits<double>(sign | ieee::bits_of(0.5 * doubled_e2m1(code & 7)));
}

// e4m3fn is fp16 with one exponent bit less, no infinity, and a single NaN.
KILN_FUNCTION float decode_e4m3(unsigned code) {
  const unsigned magnitude = code & 0x7F;
  const unsigned as_half = magnitude == 0x7F ? 0x7FFF : (code & 0x80) << 8 | magnitude << 7;
  return 256 * decode_half(static_cast<std::uint16_t>(as_half));
}

inline constexpr double largest_e2m1 = 6;
inline constexpr double largest_e4m3 = 448;
inline constexpr std::uint8_t e4m3_nan = 0x7F;

// Where e2m1's magnitude steps from `code` to the next: a hair above their midpoint, or below it if
// a tie goes up. Times a block's scale and a global scale or its reciprocal, in double, it parts
// the floats just as `encode_e2m1` does. The hair outweighs those roundings, and any float that is
// no tie is at least 2⁻⁴⁸ from one.
KILN_FUNCTION double e2m1_step(unsigned code) {
  return 0.25 * (doubled_e2m1(code) + doubled_e2m1(code + 1)) *
         (code % 2 == 0 ? 1 + 0x1p-50 : 1 - 0x1p-50);
}

// Both encoders round to nearest with ties to even, and saturate. NaN becomes a zero.

KILN_FUNCTION unsigned encode_e2m1(double value) {
  const bool negative = (ieee::bits_of(value) >> 63) != 0;
  const double size = ieee::magnitude(value);
  const int code = int{size > 0.25} + int{size >= 0.75} + int{size > 1.25} + int{size >= 1.75} +
                   int{size > 2.5} + int{size >= 3.5} + int{size > 5};
  return static_cast<unsigned>(negative ? code + 8 : code);
}

// Of a value that is not negative.
KILN_FUNCTION unsigned encode_e4m3(double value) {
  if (!(value > 0x1p-10)) return 0;
  if (value >= largest_e4m3) return e4m3_nan - 1;
  const auto bits = bit_cast<std::uint64_t>(value);
  const int binade = static_cast<int>(bits >> 52) - 1023 + 6;  // 0 is the first normal one.
  // The leading 24 bits, of which the last stands for all that follow.
  const auto significand =
      static_cast<std::uint32_t>((bits >> 29 & 0x7FFFFF) | 0x800000 | (bits << 35 != 0 ? 1U : 0U));
  if (binade < 0) return shift_rounded(significand, 20 - binade);
  return 8 * static_cast<unsigned>(binade) + shift_rounded(significand, 20);
}

}  // namespace kiln::detail
