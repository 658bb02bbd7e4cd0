#pragma once

#include <kiln/half.hpp>

namespace kiln::detail {

// Twice the e2m1 value in the low four bits, which is always an integer.
KILN_FUNCTION int doubled_e2m1(unsigned code) {
  const auto magnitude = static_cast<int>((0xC8643210U >> (4 * (code & 7))) & 15);
  return (code & 8) != 0 ? -magnitude : magnitude;
}

// e4m3fn is fp16 with one exponent bit less, no infinity, and a single NaN.
KILN_FUNCTION float decode_e4m3(unsigned code) {
  const unsigned magnitude = code & 0x7F;
  const unsigned as_half = magnitude == 0x7F ? 0x7FFF : (code & 0x80) << 8 | magnitude << 7;
  return 256 * decode_half(static_cast<std::uint16_t>(as_half));
}

}  // namespace kiln::detail
