#pragma once

// Where the values and scales of an NVFP4 tensor lie, free of Kokkos.

#include <kiln/base/ieee.hpp>
#include <kiln/base/strided.hpp>

namespace kiln {

/// The number of NVFP4 values that share a scale, and the bytes that hold them.
inline constexpr int nvfp4_block = 16;
inline constexpr int nvfp4_block_bytes = nvfp4_block / 2;

enum class ScaleLayout {
  row_major,  ///< scales(row, block), as checkpoints store them.
  tiled,      ///< cuBLASLt's tiles of 128 rows by 4 blocks.
};

namespace detail {

// A tile of scales interleaves four groups of 32 rows.
inline constexpr int scale_tile_rows = 128;
inline constexpr int scale_tile_blocks = 4;
inline constexpr int scale_tile_bytes = scale_tile_rows * scale_tile_blocks;
inline constexpr int scale_group_rows = 32;

// Where a row's first scale lies.
KILN_FUNCTION constexpr Index tiled_row_offset(Index row, Index blocks) {
  const Index tile = row / scale_tile_rows * ceil_div(blocks, scale_tile_blocks);
  const Index word = row % scale_group_rows * 4 + row % scale_tile_rows / scale_group_rows;
  return tile * scale_tile_bytes + word * scale_tile_blocks;
}

// The scales of one row.
template <class Byte>
struct ScaleRow {
  Byte* first;
  Index stride;
  Index gap;  // What to skip after every tile's worth of blocks.

  KILN_FUNCTION Byte& operator[](Index block) const {
    static_assert(scale_tile_blocks == 4);
    return first[block * stride + (block >> 2) * gap];
  }
};

}  // namespace detail

/// The bytes that the tiled scales of one m by k matrix take, padding included.
KILN_FUNCTION constexpr Index tiled_scale_bytes(Index m, Index k) {
  return detail::ceil_div(m, detail::scale_tile_rows) * detail::scale_tile_bytes *
         detail::ceil_div(k / nvfp4_block, detail::scale_tile_blocks);
}

/// A factor on top of the block scales.
struct GlobalScale {
  float value = 1;
  /// If it has data, it takes the place of `value`. It is (batch, m); an extent of 1 is shared.
  Strided<const float, 2> array{};
  bool divides = false;

  KILN_FUNCTION float operator()(Index batch, Index row) const {
    if (array.data == nullptr) return value;
    return array(array.extent[0] == 1 ? 0 : batch, array.extent[1] == 1 ? 0 : row);
  }

  KILN_FUNCTION bool is_usable(Index batch, Index row) const {
    const float scale = (*this)(batch, row);
    return detail::ieee::is_positive(scale) && detail::ieee::is_finite(scale);
  }

  /// In double, where no product of scales overflows.
  KILN_FUNCTION double apply(double x, Index batch, Index row) const {
    const double scale = (*this)(batch, row);
    return divides ? detail::ieee::divide(x, scale) : detail::ieee::multiply(x, scale);
  }

  /// The x that `apply(x·factor)` turns into y. For a float y and a short factor it rounds only
  /// once, so that a tie stays a tie.
  KILN_FUNCTION double solve(double y, double factor, Index batch, Index row) const {
    const double scale = (*this)(batch, row);
    return divides ? detail::ieee::divide(y * scale, factor)
                   : detail::ieee::divide(y, scale * factor);
  }
};

struct Nvfp4Scaling {
  GlobalScale global{};
  ScaleLayout layout = ScaleLayout::row_major;
};

/// A batch of NVFP4 matrices. `Byte` is std::uint8_t, const or not.
template <class Byte>
struct Nvfp4Array {
  Strided<Byte, 3> values;  ///< (batch, m, k/2)
  /// (batch, m, k/16). Tiled scales are (batch, 1, bytes), or any shape that lies in that order.
  Strided<Byte, 3> scales;
  Nvfp4Scaling scaling{};

  KILN_FUNCTION Index batch() const { return values.extent[0]; }
  KILN_FUNCTION Index rows() const { return values.extent[1]; }
  KILN_FUNCTION Index blocks() const { return values.extent[2] / nvfp4_block_bytes; }
  KILN_FUNCTION bool is_tiled() const { return scaling.layout == ScaleLayout::tiled; }

  KILN_FUNCTION detail::ScaleRow<Byte> scale_row(Index member, Index row) const {
    const Index stride = scales.stride[2];
    Byte* const matrix = scales.data + member * scales.stride[0];
    if (!is_tiled()) return {matrix + row * scales.stride[1], stride, 0};
    return {matrix + detail::tiled_row_offset(row, blocks()) * stride, stride,
            (detail::scale_tile_bytes - detail::scale_tile_blocks) * stride};
  }
};

}  // namespace kiln
