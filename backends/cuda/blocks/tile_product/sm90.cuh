#pragma once

// The tile products on Hopper, with those of fp32 on wgmma.

#include "blocks/tile_product/fp16_packing.cuh"
#include "blocks/tile_product/fp64.cuh"
#include "ptx/wgmma.cuh"

namespace kiln::cuda::sm90 {

template <int Words>
struct WarpgroupProduct : Fp16Packing<Words>, Stateless {
  using Fp16Packing<Words>::core_bytes;
  using Fp16Packing<Words>::column_bytes;
  using Fp16Packing<Words>::panel_bytes;
  using Fp16Packing<Words>::chunk_panels;

  static __device__ void put(char* packed_tile, unsigned panel, const Panel<float>& x) {
    Fp16Packing<Words>::put_at(packed_tile, panel, warp_index(), x);
  }

  // A stage's two operands, as a warpgroup needs them.
  struct Chunks {
    std::uint64_t operand_a, operand_b;

    __device__ Chunks(const char* stage, int warpgroup, bool diagonal)
        : operand_a(describe(stage + warpgroup * (column_bytes / 2))),
          operand_b(describe(diagonal ? stage : stage + chunk_bytes)) {}

    static __device__ std::uint64_t describe(const char* cores) {
      return ptx::wgmma_descriptor(cores, column_bytes, core_bytes);
    }

    // sum (+)= A·Bᵀ, from the words that start at these offsets. The last panel goes first.
    __device__ void multiply(float (&sum)[64], int a_at, int b_at, bool accumulate) const {
#pragma unroll
      for (int panel = chunk_panels - 1; panel >= 0; --panel) {
        ptx::wgmma<half>(sum, ptx::wgmma_advance(operand_a, a_at + panel * panel_bytes),
                         ptx::wgmma_advance(operand_b, b_at + panel * panel_bytes),
                         accumulate || panel < chunk_panels - 1);
      }
    }
  };

  static __device__ __forceinline__ void subtract_sum(FullWarpTile<float>& warp_tile,
                                                      float (&sum)[64]) {
    ptx::wgmma_settle(sum);
#pragma unroll
    for (int i = 0; i < 64; ++i) warp_tile.fragment[i / 4].core[i / 2 % 2].at[i % 2] -= sum[i];
  }
};

// Three products give fp32's accuracy. The tensor cores truncate each time they accumulate, so the
// large product starts afresh every two chunks, and the two small ones have a sum of their own.
// Those keep the tensor cores busy while a large sum is subtracted.
//
// That rounds the warp tile every 64 columns, which is too often for a deep product. So before its
// last few tiles, each large sum starts from what the rounding of the one before left out (Kahan).
struct SplitProduct : WarpgroupProduct<2> {
  static constexpr int uncompensated_tiles = 8;

  static __device__ __forceinline__ void subtract_compensated(FullWarpTile<float>& warp_tile,
                                                              float (&sum)[64]) {
    ptx::wgmma_settle(sum);
#pragma unroll
    for (int i = 0; i < 64; ++i) {
      float& entry = warp_tile.fragment[i / 4].core[i / 2 % 2].at[i % 2];
      const float step = (entry - sum[i]) - entry;
      entry += step;  // Keeping the difference instead would move the warp tile, and spill.
      sum[i] += step;
    }
  }

  template <class Prepare>
  static __device__ __forceinline__ void subtract(FullWarpTile<float>& warp_tile,
                                                  const Prepare& prepare, RingCursor<stages>& ring,
                                                  Storage&, Cursor&, int tiles, bool diagonal) {
    const int warpgroup = warp_index() / 4;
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
      for (int chunk = 0; chunk < tile_chunks<SplitProduct>; chunk += 2) {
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
          subtract_compensated(warp_tile, large);
        } else {
          subtract_sum(warp_tile, large);
        }
      }
    }
    ptx::wgmma_wait<0>();
    ring.release_for_warp();
    subtract_sum(warp_tile, small);
  }
};

struct FastProduct : WarpgroupProduct<1> {
  template <class Prepare>
  static __device__ __forceinline__ void subtract(FullWarpTile<float>& warp_tile,
                                                  const Prepare& prepare, RingCursor<stages>& ring,
                                                  Storage&, Cursor&, int tiles, bool diagonal) {
    const int warpgroup = warp_index() / 4;
    float sum[64];
#pragma unroll 1
    for (int chunk = 0; chunk < tiles * tile_chunks<FastProduct>; ++chunk) {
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
    subtract_sum(warp_tile, sum);
  }
};

struct Fp64Product : DoubleProduct {};

}  // namespace kiln::cuda::sm90
