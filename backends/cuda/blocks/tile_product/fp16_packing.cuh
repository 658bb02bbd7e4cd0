#pragma once

// A finished float tile in the form that the fp16 tensor cores multiply.

#include "blocks/tile_product/contract.cuh"

namespace kiln::cuda {

// A packed tile is made of 8 by 8 core matrices of fp16, 128 bytes each, which the tensor cores
// read without a swizzle. A chunk holds the high words of its panels and then, with two `Words`,
// their low words.
template <int Words>
struct Fp16Packing {
  using T = float;
  struct Storage {};
  static constexpr int operand_bytes = 2 * Words;
  static constexpr int stages = 6;
  // In fast mode with one column at a time, main memory would be the limit.
  static constexpr int strip_columns = Words == 1 ? 2 : 1;

  static constexpr int core_bytes = 128;
  static constexpr int column_bytes = tile_fragments * core_bytes;
  static constexpr int panel_bytes = 2 * column_bytes;
  static constexpr int low_words = chunk_bytes / 2;
  static constexpr int chunk_panels = chunk_bytes / Words / panel_bytes;

  // Writes a warp tile's share of a panel as the 16 rows at this place in the packed tile.
  static __device__ void put_at(char* packed_tile, unsigned panel, int place,
                                const Panel<float>& x) {
    char* const cores = packed_tile + panel / chunk_panels * chunk_bytes +
                        panel % chunk_panels * panel_bytes + 2 * place * core_bytes +
                        lane_index() * sizeof(float);
#pragma unroll
    for (int i = 0; i < 4 * Words; ++i) {
      const int word = i / 4;
      const int b = i / 2 % 2;
      const int h = i % 2;
      *reinterpret_cast<float*>(cores + word * low_words + b * column_bytes + h * core_bytes) =
          x.operand[b].core[h].at[word];
    }
  }
};

}  // namespace kiln::cuda
