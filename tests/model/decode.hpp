#pragma once

// The descriptors and register layouts of tcgen05, from the PTX ISA's tables (9.7.16.2 to .4). This
// shares nothing with the encoders that it checks.

#include <cstdint>
#include <kiln/base/function.hpp>

namespace kiln::model {

KILN_FUNCTION constexpr unsigned field(std::uint64_t bits, int first, int last) {
  return static_cast<unsigned>(bits >> first & ((std::uint64_t{2} << (last - first)) - 1));
}

struct Instruction {
  std::uint32_t bits;
  bool of_bytes = false;  // kind::i8, or else kind::f16.

  KILN_FUNCTION unsigned m() const { return field(bits, 24, 28) * 16; }
  KILN_FUNCTION unsigned n() const { return field(bits, 17, 22) * 8; }
  KILN_FUNCTION bool is_bfloat16() const { return field(bits, 7, 9) == 1; }
  KILN_FUNCTION bool transposes(int side) const { return field(bits, 15 + side, 15 + side) != 0; }

  KILN_FUNCTION const char* flaw() const {
    if (field(bits, 6, 6) + field(bits, 23, 23) + field(bits, 29, 29) != 0)
      return "an instruction descriptor has a reserved bit set";
    if (of_bytes && field(bits, 4, 5) != 2) return "the sums are not ints";
    if (of_bytes && (field(bits, 7, 9) != 1 || field(bits, 15, 16) != 0))
      return "only signed, K-major bytes are modelled";
    if (!of_bytes && field(bits, 4, 5) != 1) return "the sums are not floats";
    if (field(bits, 7, 9) > 1 || field(bits, 7, 9) != field(bits, 10, 12))
      return "the operands are not both half or both bfloat16";
    if (field(bits, 0, 3) + field(bits, 13, 14) + field(bits, 30, 31) != 0)
      return "sparsity, saturation, negation and shifts are not modelled";
    if (m() != 128 || n() == 0 || n() > 256 || n() % 16 != 0)
      return "the shape is not 128 by a multiple of 16 up to 256";
    return nullptr;
  }
};

// 16 columns of a 16-bit matrix in shared memory. A K-major matrix of bytes has two in each.
struct Matrix {
  std::uint64_t bits;
  bool mn_major;

  // 16 without a swizzle.
  KILN_FUNCTION unsigned line_bytes() const {
    const unsigned mode = field(bits, 61, 63);
    return mode == 0 ? 16 : 256 >> mode / 2;
  }

  KILN_FUNCTION unsigned address(unsigned row, unsigned k) const {
    const unsigned leading = field(bits, 16, 29) * 16;
    const unsigned stride = field(bits, 32, 45) * 16;
    const unsigned line = line_bytes();
    unsigned at = start();
    if (line == 16) {
      at += row / 8 * stride + k / 8 * leading;
      at += mn_major ? k % 8 * line + row % 8 * 2 : row % 8 * line + k % 8 * 2;
    } else if (mn_major) {
      at += 2 * row / line * leading + 2 * row % line + k / 8 * stride + k % 8 * line;
    } else {
      at += row / 8 * stride + row % 8 * line + 2 * k;
    }
    return at ^ swizzle_of(at) << 4;
  }

  KILN_FUNCTION const char* flaw() const {
    if (field(bits, 46, 48) != 1 ||
        field(bits, 14, 15) + field(bits, 30, 31) + field(bits, 53, 60) != 0)
      return "a matrix descriptor has a wrong fixed bit";
    if (field(bits, 49, 52) + field(bits, 61, 61) != 0)
      return "base offsets, absolute strides and odd swizzle modes are not modelled";
    if (swizzle_of(start()) != 0) return "a matrix does not start where its swizzle pattern does";
    return nullptr;
  }

 private:
  KILN_FUNCTION unsigned start() const { return field(bits, 0, 13) * 16; }
  KILN_FUNCTION unsigned swizzle_of(unsigned at) const { return at >> 7 & (line_bytes() / 16 - 1); }
};

// Where a register of a thread is loaded from, relative to the address.
struct Cell {
  unsigned lane, column;
};

struct Shape32x32b {
  static constexpr unsigned lanes = 32;
  static KILN_FUNCTION Cell cell(unsigned thread, unsigned reg) { return {thread, reg}; }
};

struct Shape16x256b {
  static constexpr unsigned lanes = 16;
  static KILN_FUNCTION Cell cell(unsigned thread, unsigned reg) {
    return {thread / 4 + reg / 2 % 2 * 8, reg / 4 * 8 + thread % 4 * 2 + reg % 2};
  }
};

}  // namespace kiln::model
