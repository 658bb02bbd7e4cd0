#pragma once

// Work on the bits of a register, in the compiler's vector syntax, for any instruction set.

namespace kiln::host {
namespace {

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

}  // namespace
}  // namespace kiln::host
