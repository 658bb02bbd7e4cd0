#pragma once

// The tile products on Hopper, with those of fp32 on wgmma.

#include "blocks/tile_product/fp16_packing.cuh"
#include "blocks/tile_product/fp64.cuh"
#include "ptx/wgmma.cuh"

namespace kiln::cuda::sm90 {

template <int Words>
struct WarpgroupProduct : HalfImage<Words>, Stateless {
  using HalfImage<Words>::square_bytes;
  using HalfImage<Words>::column_bytes;
  using HalfImage<Words>::panel_bytes;
  using HalfImage<Words>::chunk_panels;

  static __device__ void put(char* image, unsigned panel, const Panel<float>& x) {
    HalfImage<Words>::put_at(image, panel, band_index(), x);
  }

  // A stage's two operands, as a warpgroup needs them.
  struct Chunks {
    std::uint64_t left, above;

    __device__ Chunks(const char* stage, int warpgroup, bool diagonal)
        : left(describe(stage + warpgroup * (column_bytes / 2))),
          above(describe(diagonal ? stage : stage + chunk_bytes)) {}

    static __device__ std::uint64_t describe(const char* squares) {
      return ptx::wgmma_descriptor(squares, column_bytes, square_bytes);
    }

    // sum (+)= left·aboveᵀ, from the words that start at these offsets. The last panel goes first.
    __device__ void multiply(float (&sum)[64], int left_at, int above_at, bool accumulate) const {
#pragma unroll
      for (int panel = chunk_panels - 1; panel >= 0; --panel) {
        ptx::wgmma<half>(sum, ptx::wgmma_advance(left, left_at + panel * panel_bytes),
                         ptx::wgmma_advance(above, above_at + panel * panel_bytes),
                         accumulate || panel < chunk_panels - 1);
      }
    }
  };

  static __device__ __forceinline__ void subtract_sum(TileBand<float>& band, float (&sum)[64]) {
    ptx::wgmma_settle(sum);
#pragma unroll
    for (int i = 0; i < 64; ++i) band.block[i / 4].square[i / 2 % 2].at[i % 2] -= sum[i];
  }
};

// Three products give fp32's accuracy. The tensor cores truncate each time they accumulate, so the
// large product starts afresh every two chunks, and the two small ones have a sum of their own.
// Those keep the tensor cores busy while a large sum is subtracted.
//
// That rounds the band every 64 columns, which is too often for a deep product. So before its last
// few tiles, each large sum starts from what the rounding of the one before left out (Kahan).
struct SplitProduct : WarpgroupProduct<2> {
  static constexpr int uncompensated_tiles = 8;

  static __device__ __forceinline__ void subtract_compensated(TileBand<float>& band,
                                                              float (&sum)[64]) {
    ptx::wgmma_settle(sum);
#pragma unroll
    for (int i = 0; i < 64; ++i) {
      float& entry = band.block[i / 4].square[i / 2 % 2].at[i % 2];
      const float step = (entry - sum[i]) - entry;
      entry += step;  // Keeping the difference instead would move the band, and spill.
      sum[i] += step;
    }
  }

  template <class Prepare>
  static __device__ __forceinline__ void subtract(TileBand<float>& band, const Prepare& prepare,
                                                  RingCursor<stages>& ring, Storage&, Cursor&,
                                                  int tiles, bool diagonal) {
    const int warpgroup = band_index() / 4;
    float large[64] = {};
    float small[64];
    bool compensates = false;
    const auto add_small = [&](const Chunks& chunks, bool accumulate) {
      chunks.multiply(small, low_words, 0, accumulate);
      chunks.multiply(small, 0, low_words, true);
      ptx::wgmma_commit();
    };
#pragma unroll 1
    for (int tile = 0; tile < tiles; ++tile) {
#pragma unroll
      for (int chunk = 0; chunk < image_chunks<SplitProduct>; chunk += 2) {
        const Chunks early(ring.take(), warpgroup, diagonal);
        ptx::wgmma_fence();
        add_small(early, chunk > 0 || tile > 0);
        ptx::wgmma_wait<1>();
        if (chunk > 0 || tile > 0) ring.release_for_warp(1);

        const Chunks late(ring.take(), warpgroup, diagonal);
        ptx::wgmma_fence();
        late.multiply(large, 0, 0, compensates);
        early.multiply(large, 0, 0, true);
        ptx::wgmma_commit();
        add_small(late, true);
        ptx::wgmma_wait<1>();
        ring.release_for_warp(1);
        if (chunk == 0 && tile == 0) prepare();
        compensates = tile + uncompensated_tiles < tiles;
        if (compensates) {
          subtract_compensated(band, large);
        } else {
          subtract_sum(band, large);
        }
      }
    }
    ptx::wgmma_wait<0>();
    ring.release_for_warp();
    subtract_sum(band, small);
  }
};

struct FastProduct : WarpgroupProduct<1> {
  template <class Prepare>
  static __device__ __forceinline__ void subtract(TileBand<float>& band, const Prepare& prepare,
                                                  RingCursor<stages>& ring, Storage&, Cursor&,
                                                  int tiles, bool diagonal) {
    const int warpgroup = band_index() / 4;
    float sum[64];
#pragma unroll 1
    for (int chunk = 0; chunk < tiles * image_chunks<FastProduct>; ++chunk) {
      const Chunks chunks(ring.take(), warpgroup, diagonal);
      ptx::wgmma_fence();
      chunks.multiply(sum, 0, 0, chunk > 0);
      ptx::wgmma_commit();
      ptx::wgmma_wait<1>();
      if (chunk > 0) ring.release_for_warp(1);
    }
    ptx::wgmma_wait<0>();
    ring.release_for_warp();
    prepare();
    subtract_sum(band, sum);
  }
};

struct Fp64Product : DoubleProduct {};

}  // namespace kiln::cuda::sm90
