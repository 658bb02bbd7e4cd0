#pragma once

// A float tile as the 16-bit words that tensor cores multiply. An entry is the sum of its `Words`:
//
//   1   fp16, for fast mode
//   2   fp16: fp32's precision in three products, for rows that are scaled into fp16's range
//   3   bfloat16: fp32's precision and range in six (Henry, Tang and Heinecke, ARITH 2019)

#include <cuda_bf16.h>

#include "blocks/tile_product/contract.cuh"
#include "ptx/load.cuh"
#include "ptx/matrix.cuh"

namespace kiln::cuda {

// A packed tile is made of 8 by 8 core matrices of words, 128 bytes each, which the tensor cores
// read without a swizzle. A chunk holds the highest words of its panels, and then each of the
// lower.
template <int Words>
struct WordPacking {
  using T = float;
  using Word = std::conditional_t<Words == 3, bfloat16, half>;
  struct Storage {};
  static constexpr int operand_bytes = 2 * Words;
  static constexpr int chunk_bytes = Words == 3 ? cuda::chunk_bytes / 2 * 3 : cuda::chunk_bytes;
  static constexpr bool has_spare_warps = true;
  static constexpr bool avoids_fp64 = false;
  static constexpr int group = 1;
  static constexpr int stages = Words == 3 ? 4 : 6;
  static constexpr int strip_columns = 2;  // With one, main memory would be the limit.

  static constexpr int core_bytes = 128;
  static constexpr int column_bytes = tile_fragments * core_bytes;
  static constexpr int panel_bytes = 2 * column_bytes;
  static constexpr int word_bytes = chunk_bytes / Words;
  static constexpr int chunk_panels = word_bytes / panel_bytes;

  // The tensor cores cut every term to a quarter of the last place of the sum that it joins. A sum
  // of two chunks can lose too much by that for GEMM's accuracy rule at a small depth.
  static __device__ bool needs_short_sums(Index depth) { return depth < 256; }

  // Calls `use(a, b, first)` with the offsets in a chunk of the words of each small product. Those
  // that are smaller still are below fp32's roundoff.
  template <class Use>
  static __device__ __forceinline__ void for_each_small_product(const Use& use) {
#pragma unroll
    for (int rank = Words - 1; rank > 0; --rank) {
#pragma unroll
      for (int b = 0; b <= rank; ++b)
        use((rank - b) * word_bytes, b * word_bytes, rank == Words - 1 && b == 0);
    }
  }

  // Writes a warp tile's share of a panel as the 16 rows at this place in the packed tile.
  template <bool Polled>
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
      auto* const to =
          reinterpret_cast<float*>(cores + word * word_bytes + b * column_bytes + h * core_bytes);
      const float pair =
          Words == 3 ? bfloat16_words(x.l[b].core[h], word) : x.operand[b].core[h].at[word % 2];
      if constexpr (Polled) {
        ptx::store_relaxed(to, pair);
      } else {
        *to = pair;
      }
    }
  }

  // Reads 8 of those rows of a panel from a chunk in shared memory.
  static __device__ FragmentB<float> get_at(const char* chunk, int panel, int place, int core,
                                            Lane lane) {
    static_assert(Words < 3);
    const int row = (Words == 2 ? lane.index / 16 * word_bytes : 0) +
                    lane.index / 8 % 2 * column_bytes + lane.index % 8 * 16;
    std::uint32_t pair[4];
    ptx::load_core_matrices(pair, ptx::shared_address(chunk) + row + panel * panel_bytes +
                                      (2 * place + core) * core_bytes);
    const auto both_words = [&](int b) {
      return Pair<float>{{__uint_as_float(pair[b]), Words == 2 ? __uint_as_float(pair[b + 2]) : 0}};
    };
    return {both_words(0), both_words(1)};
  }

 private:
  // The highest word must not round up to infinity. A NaN reaches the lower ones.
  static __device__ float bfloat16_words(Pair<float> rest, int word) {
    const auto clamped = [](float value) { return fminf(fmaxf(value, -0x1.FEp127F), 0x1.FEp127F); };
    __nv_bfloat162 words = __floats2bfloat162_rn(clamped(rest.at[0]), clamped(rest.at[1]));
#pragma unroll
    for (int higher = 0; higher < word; ++higher) {
      rest = {{rest.at[0] - __low2float(words), rest.at[1] - __high2float(words)}};
      words = __floats2bfloat162_rn(rest.at[0], rest.at[1]);
    }
    return detail::bit_cast<float>(__nv_bfloat162_raw(words));
  }
};

}  // namespace kiln::cuda
