#pragma once

// The descriptors and register layouts of tcgen05, from the PTX ISA's tables (9.7.16.2 to .4,
// and .10). This
// shares nothing with the encoders that it checks.

#include <cmath>
#include <cstdint>
#include <kiln/base/function.hpp>

namespace kiln::model {

KILN_FUNCTION constexpr unsigned field(std::uint64_t bits, int first, int last) {
  return static_cast<unsigned>(bits >> first & ((std::uint64_t{2} << (last - first)) - 1));
}

enum class Kind : std::uint8_t {
  f16,
  f16_from_lanes,  // A is in tensor memory.
  i8,
  mxf4nvf4,
  copy,
  commit,
};

struct Instruction {
  std::uint32_t bits;
  Kind kind = Kind::f16;
  unsigned group = 1;

  KILN_FUNCTION unsigned m() const { return field(bits, 24, 28) * 16; }
  KILN_FUNCTION unsigned n() const { return field(bits, 17, 22) * 8; }
  KILN_FUNCTION bool is_bfloat16() const {
    return kind != Kind::mxf4nvf4 && field(bits, 7, 9) == 1;
  }
  KILN_FUNCTION bool transposes(int side) const { return field(bits, 15 + side, 15 + side) != 0; }

  KILN_FUNCTION const char* flaw() const {
    if (m() != 128 * group || n() == 0 || n() > 256 || n() % (16 * group) != 0)
      return "the shape is not 128 by a multiple of 16, for each block, and at most 256 wide";
    if (kind == Kind::mxf4nvf4) return block_scaled_flaw();
    const bool of_bytes = kind == Kind::i8;
    if (field(bits, 6, 6) + field(bits, 23, 23) + field(bits, 29, 29) != 0)
      return "an instruction descriptor has a reserved bit set";
    if (of_bytes && field(bits, 4, 5) != 2) return "the sums are not ints";
    if (of_bytes && (field(bits, 7, 9) != 1 || field(bits, 15, 16) != 0))
      return "only signed, K-major bytes are modelled";
    if (!of_bytes && field(bits, 4, 5) != 1) return "the sums are not floats";
    if (field(bits, 7, 9) > 1 || field(bits, 7, 9) != field(bits, 10, 12))
      return "the operands are not both half or both bfloat16";
    if (kind == Kind::f16_from_lanes && transposes(0)) return "A in tensor memory is transposed";
    if (field(bits, 0, 3) + field(bits, 13, 14) + field(bits, 30, 31) != 0)
      return "sparsity, saturation, negation and shifts are not modelled";
    return nullptr;
  }

 private:
  KILN_FUNCTION const char* block_scaled_flaw() const {
    if (field(bits, 0, 1) + field(bits, 3, 3) + field(bits, 6, 6) + field(bits, 12, 12) != 0)
      return "an instruction descriptor has a reserved bit set";
    if (field(bits, 7, 9) != 1 || field(bits, 10, 11) != 1 || field(bits, 15, 16) != 0)
      return "the operands are not K-major e2m1";
    if (field(bits, 23, 23) + field(bits, 4, 5) + field(bits, 29, 30) != 0)
      return "the scales are not ue4m3 in whole columns";
    if (field(bits, 2, 2) + field(bits, 13, 14) + field(bits, 31, 31) != 0)
      return "sparsity, negation and a depth of 96 are not modelled";
    return nullptr;
  }
};

// 16 columns of a 16-bit matrix in shared memory. Each is two bytes or four e2m1 codes of a
// K-major matrix of those.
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

// The word with a row's four scales, as the products for this quarter of the lanes read it.
KILN_FUNCTION Cell scales_cell(unsigned row, unsigned quarter) {
  return {32 * quarter + row % 32, row / 32};
}

// Where 32x128b finds the word for a lane of any quarter, and for one of four columns.
KILN_FUNCTION unsigned copied_address(const Matrix& tile, Cell cell) {
  return tile.address(cell.lane % 32, 2 * cell.column);
}

KILN_FUNCTION float e2m1_value(unsigned code) {
  const unsigned exponent = field(code, 1, 2);
  const unsigned halves = exponent == 0 ? code % 2 : (2 + code % 2) << (exponent - 1);
  return static_cast<float>(halves) * (field(code, 3, 3) != 0 ? -0.5F : 0.5F);
}

KILN_FUNCTION float ue4m3_value(unsigned code) {
  const unsigned exponent = field(code, 3, 6);
  const unsigned units = exponent == 0 ? code % 8 : (8 + code % 8) << (exponent - 1);
  return code == 0x7F ? NAN : static_cast<float>(units) * 0x1p-9F;
}

}  // namespace kiln::model
