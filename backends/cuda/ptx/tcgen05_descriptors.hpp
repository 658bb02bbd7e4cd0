#pragma once

// The descriptors that Blackwell's matrix product takes.

#include <cstdint>
#include <kiln/base/function.hpp>

namespace kiln::cuda::ptx::tcgen05 {

inline constexpr int product_rows = 128;  // One to each lane of tensor memory.
inline constexpr int product_depth = 16;

enum class Swizzle : std::uint64_t { none = 0, of_128_bytes = 2 };

KILN_FUNCTION constexpr std::uint64_t describe_matrix(std::uint32_t address,
                                                      std::uint64_t leading_bytes,
                                                      std::uint64_t stride_bytes, Swizzle swizzle) {
  constexpr std::uint64_t version = 1;
  return (address & 0x3FFFF) >> 4 | (leading_bytes >> 4) << 16 | (stride_bytes >> 4) << 32 |
         version << 46 | static_cast<std::uint64_t>(swizzle) << 61;
}

// 16 columns from column `k` of an operand in lines of 128 bytes, which starts on a multiple of
// 1024 bytes. A line runs along k, or if `mn_major` across 64 rows; then each further 64 rows start
// 64 lines on.
KILN_FUNCTION constexpr std::uint64_t describe_swizzled(std::uint32_t address, bool mn_major,
                                                        int k) {
  constexpr int line = 128;
  return describe_matrix(address + k * (mn_major ? line : 2), mn_major ? 64 * line : 16, 8 * line,
                         Swizzle::of_128_bytes);
}

// An operand in core matrices of 128 contiguous bytes, this far apart along k and down
// the rows.
KILN_FUNCTION constexpr std::uint64_t describe_core_matrices(std::uint32_t address, int k_bytes,
                                                             int row_bytes) {
  return describe_matrix(address, k_bytes, row_bytes, Swizzle::none);
}

// A tile of scales: 32 lines of 16 bytes.
KILN_FUNCTION constexpr std::uint64_t describe_scales(std::uint32_t address) {
  return describe_matrix(address, 16, 128, Swizzle::none);
}

enum class Operands : std::uint32_t { half = 0, bfloat16 = 1 };

// A product of 128 rows for each block of the `Group`, by `columns`, summed in float.
template <int Group = 1>
KILN_FUNCTION constexpr std::uint32_t describe_product(Operands operands, int columns,
                                                       bool mn_major_a = false,
                                                       bool mn_major_b = false) {
  constexpr std::uint32_t float_sums = 1;
  const auto type = static_cast<std::uint32_t>(operands);
  return float_sums << 4 | type << 7 | type << 10 | std::uint32_t{mn_major_a} << 15 |
         std::uint32_t{mn_major_b} << 16 | (columns >> 3) << 17 | (Group * product_rows >> 4) << 24;
}

// The same of K-major signed bytes, summed in ints that wrap.
KILN_FUNCTION constexpr std::uint32_t describe_byte_product(int columns) {
  constexpr std::uint32_t int_sums = 2;
  constexpr std::uint32_t is_signed = 1;
  return int_sums << 4 | is_signed << 7 | is_signed << 10 | (columns >> 3) << 17 |
         (product_rows >> 4) << 24;
}

// The same of K-major e2m1 values with ue4m3 scales, summed in float.
KILN_FUNCTION constexpr std::uint32_t describe_block_scaled_product(int columns) {
  constexpr std::uint32_t e2m1 = 1;
  return e2m1 << 7 | e2m1 << 10 | (columns >> 3) << 17 | (product_rows >> 7) << 27;
}

}  // namespace kiln::cuda::ptx::tcgen05
