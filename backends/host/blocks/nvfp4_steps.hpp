#pragma once

// A step of a row of NVFP4 is as many blocks as a vector has lanes.

#include "blocks/prefetch.hpp"

namespace kiln::host {
namespace {

inline constexpr int step_lanes = lanes<float>;
inline constexpr int step_codes = step_lanes * nvfp4_block_bytes;
inline constexpr float scale_unit = 256;  // Of decoded scales.

// Copies `count` blocks of a row from `first` on, and pads the last step with zeros.
inline void gather_codes(const Strided<const std::uint8_t, 1>& row, Index first, Index count,
                         std::uint8_t* to) {
  const Index bytes = count * nvfp4_block_bytes;
  const std::uint8_t* const from = &row(first * nvfp4_block_bytes);
  const Index stride = row.stride[0];
  if (stride == 1) std::memcpy(to, from, bytes);
  for (Index i = 0; stride != 1 && i < bytes; ++i) to[i] = from[i * stride];
  std::fill(to + bytes, to + round_up(bytes, step_codes), 0);
}

inline void gather_scales(detail::ScaleRow<const std::uint8_t> row, Index first, Index count,
                          std::uint8_t* to) {
  constexpr Index together = detail::scale_tile_blocks;
  Index i = 0;
  if (row.stride == 1) {
    const std::uint8_t* const from = &row[first];
    for (Index at = 0; i + step_lanes <= count; i += step_lanes) {
      KILN_UNROLLED
      for (int j = 0; j < step_lanes; j += together, at += together + row.gap)
        std::memcpy(to + i + j, from + at, together);
    }
  }
  for (; i < count; ++i) to[i] = row[first + i];
  for (; i % step_lanes != 0; ++i) to[i] = 0;
}

// Element j of each of a step's blocks becomes vector j. Blocks past the end of the row are zeros.
template <class In>
void gather_step(const Strided<const In, 1>& row, Index first, float* to) {
  const Index count = smaller(step_lanes, row.extent[0] / nvfp4_block - first);
  gather_columns<In>({&row(first * nvfp4_block),
                      {count, nvfp4_block},
                      {nvfp4_block * row.stride[0], row.stride[0]}},
                     to, step_lanes);
}

}  // namespace
}  // namespace kiln::host
