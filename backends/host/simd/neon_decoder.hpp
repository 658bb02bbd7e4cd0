#pragma once

// The NVFP4 decoder of simd/generic.hpp on NEON. A register holds the codes of two blocks.

namespace kiln::host {
namespace {

class Decoder {
 public:
  // The first and the second word of each block, for the low and the high register of a vector.
  struct Codes {
    uint32x4x2_t low, high;
  };

  KILN_INLINE static Floats scales(const std::uint8_t* codes) {
    return widened(float16x8_t(e4m3_half_bits(uint16x8_t(vmovl_s8(load_bits<int8x8_t>(codes))))));
  }

  KILN_INLINE static void doubled_values(const std::uint8_t* codes, std::int8_t* even,
                                         std::int8_t* odd) {
    for (int i = 0; i < lanes<float> * nvfp4_block_bytes; i += 16) {
      vst1q_s8(even + i, doubled(vld1q_u8(codes + i), 0));
      vst1q_s8(odd + i, doubled(vld1q_u8(codes + i), 1));
    }
  }

  KILN_INLINE Floats dots(const std::uint8_t* codes, const std::int8_t* even,
                          const std::int8_t* odd) const {
    const auto with = [&](auto by_dots) KILN_INLINED {
      const auto at = [&](int i) KILN_INLINED {
        return fours<by_dots>(vld1q_u8(codes + i), vld1q_s8(even + i), vld1q_s8(odd + i));
      };
      return Floats{vcvtq_f32_s32(vpaddq_s32(at(0), at(16))),
                    vcvtq_f32_s32(vpaddq_s32(at(32), at(48)))};
    };
    return has_dots_ ? with(std::true_type{}) : with(std::false_type{});
  }

  KILN_INLINE static Codes load_codes(const std::uint8_t* codes) {
    const auto words = [](const std::uint8_t* from) KILN_INLINED {
      return vuzpq_u32(load_bits<uint32x4_t>(from), load_bits<uint32x4_t>(from + 16));
    };
    return {words(codes), words(codes + 32)};
  }

  // A doubled value in a word's top byte is the value with 25 bits of fraction.
  KILN_INLINE static Floats values(const Codes& codes, int i) {
    const auto of = [i](const uint32x4x2_t& words) KILN_INLINED {
      const auto bytes = uint32x4_t(doubled(uint8x16_t(words.val[i / 8]), i % 2));
      return vcvtq_n_f32_s32(int32x4_t(bytes << (24 - i % 8 / 2 * 8) & 0xFF000000), 25);
    };
    return {of(codes.low), of(codes.high)};
  }

 private:
  KILN_INLINE static int8x16_t doubled(uint8x16_t bytes, int nibble) {
    const int8x16_t table = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
    return vqtbl1q_s8(table, nibble == 0 ? bytes & 15 : bytes >> 4);
  }

  // SDOT, by its encoding. To take its name, compilers and assemblers need a flag that would let
  // them use it anywhere.
  KILN_INLINE static int32x4_t add_dots(int32x4_t sums, int8x16_t a, int8x16_t b) {
    asm volatile(
        ".irp "
        "n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        ".set .Lnumber_of_v\\n, \\n\n"
        ".endr\n"
        ".inst 0x4E809400 | .Lnumber_of_%0 | (.Lnumber_of_%1 << 5) | (.Lnumber_of_%2 << 16)"
        : "+w"(sums)
        : "w"(a), "w"(b));
    return sums;
  }

  // The sum of the products of each four bytes.
  template <bool ByDots>
  KILN_INLINE static int32x4_t fours(uint8x16_t bytes, int8x16_t even, int8x16_t odd) {
    const int8x16_t low = doubled(bytes, 0), high = doubled(bytes, 1);
    if constexpr (ByDots) return add_dots(add_dots(vdupq_n_s32(0), low, even), high, odd);
    const int16x8_t first = vmlal_s8(vmull_s8(vget_low_s8(low), vget_low_s8(even)),
                                     vget_low_s8(high), vget_low_s8(odd));
    return vpaddlq_s16(vpaddq_s16(first, vmlal_high_s8(vmull_high_s8(low, even), high, odd)));
  }

  bool has_dots_ = has_byte_dot_products();
};

}  // namespace
}  // namespace kiln::host
