#pragma once

// The rows of a matrix that one warp works on, in either layout of the scales.

#include "gemv/products.cuh"
#include "ptx/load.cuh"
#include "ptx/wide.cuh"

namespace kiln::cuda::gemv {

// A set is four neighbouring rows, or the four whose tiled scales share a 16-byte line. Rows past
// the last repeat it.
template <bool Tiled>
class RowSet {
 public:
  static constexpr int size = 4;

  static Index count(Index m) {
    if (!Tiled) return ceil_div(m, size);
    return m / tile_rows * group_rows + std::min<Index>(m % tile_rows, group_rows);
  }

  __device__ RowSet(const Nvfp4Array<const Byte>& a, unsigned member, unsigned set)
      : first_(Tiled ? set / group_rows * tile_rows + set % group_rows : set * size) {
    const unsigned last = a.rows() - 1;
    const Byte* const scales = &a.scales(member, 0, 0);
#pragma unroll
    for (int i = 0; i < size; ++i) {
      values_[i] = &a.values(member, min(row(i), last), 0);
      if constexpr (!Tiled) scales_[i] = scales + min(row(i), last) * a.scales.stride[1];
    }
    if constexpr (Tiled) {
      const unsigned tiles = (static_cast<unsigned>(a.blocks()) + tile_blocks - 1) / tile_blocks;
      scales_[0] = scales + Index{min(first_, last) / tile_rows} * tiles * detail::scale_tile_bytes;
    }
  }

  __device__ unsigned row(unsigned i) const { return first_ + i * (Tiled ? group_rows : 1); }

  __device__ void prefetch_values(unsigned blocks) const {
#pragma unroll
    for (const Byte* values : values_) ptx::prefetch_bytes(values, blocks * nvfp4_block_bytes);
  }

  // The sets of a row of tiles each fetch a contiguous share of it.
  __device__ void prefetch_scales(unsigned blocks) const {
    if constexpr (Tiled) {
      const unsigned share = (blocks + tile_blocks - 1) / tile_blocks * line_bytes;
      ptx::prefetch_bytes(scales_[0] + Index{first_ % group_rows} * share, share);
    } else {
#pragma unroll
      for (const Byte* scales : scales_) ptx::prefetch_bytes(scales, blocks);
    }
  }

  template <int Blocks>
  __device__ void load(Slice<Blocks> (&slice)[size], unsigned block) const {
    if constexpr (Tiled) {
      const Index line =
          Index{block / tile_blocks} * detail::scale_tile_bytes + first_ % group_rows * line_bytes;
      const auto words = load_pack<size>(reinterpret_cast<const std::uint32_t*>(scales_[0] + line));
#pragma unroll
      for (int i = 0; i < size; ++i) slice[i].scale_codes = words.at[i] >> block % tile_blocks * 8;
    } else {
#pragma unroll
      for (int i = 0; i < size; ++i)
        slice[i].scale_codes = load_scale_codes<Blocks>(scales_[i] + block);
    }
#pragma unroll
    for (int i = 0; i < size; ++i)
      ptx::load_streaming(slice[i].word, values_[i] + block * nvfp4_block_bytes);
  }

 private:
  static constexpr unsigned tile_rows = detail::scale_tile_rows;
  static constexpr unsigned tile_blocks = detail::scale_tile_blocks;
  static constexpr unsigned group_rows = detail::scale_group_rows;
  static constexpr unsigned line_bytes = size * tile_blocks;

  unsigned first_;
  const Byte* values_[size];
  const Byte* scales_[Tiled ? 1 : size];  // Tiled: where their row of tiles starts.
};

}  // namespace kiln::cuda::gemv
