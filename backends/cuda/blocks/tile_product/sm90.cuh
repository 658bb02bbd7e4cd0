#pragma once

// The tile products on Hopper, with those of fp32 on wgmma.

#include "blocks/tile_product/fp64.cuh"
#include "blocks/tile_product/word_packing.cuh"
#include "ptx/wgmma.cuh"

namespace kiln::cuda::sm90 {

template <int Words>
struct WarpgroupProduct : WordPacking<Words>, Stateless {
  using WordPacking<Words>::chunk_bytes;
  using WordPacking<Words>::core_bytes;
  using WordPacking<Words>::column_bytes;
  using WordPacking<Words>::panel_bytes;
  using WordPacking<Words>::chunk_panels;

  template <bool Polled = false>
  static __device__ void put(char* packed_tile, unsigned panel, const Panel<float>& x,
                             int warp = warp_index()) {
    WordPacking<Words>::template put_at<Polled>(packed_tile, panel, warp, x);
  }

  // A stage's two operands, as a warpgroup needs them.
  struct Operands {
    std::uint64_t operand_a, operand_b;

    __device__ Operands(const char* stage, int warpgroup, bool diagonal)
        : operand_a(describe(stage + warpgroup * (column_bytes / 2))),
          operand_b(describe(diagonal ? stage : stage + chunk_bytes)) {}

    static __device__ std::uint64_t describe(const char* cores) {
      return ptx::wgmma_descriptor(cores, column_bytes, core_bytes);
    }

    // sum (+)= A·Bᵀ, from the words that start at these offsets. The last panel goes first.
    template <int Count>
    __device__ void multiply(float (&sum)[Count], int a_at, int b_at, bool accumulate) const {
#pragma unroll
      for (int panel = chunk_panels - 1; panel >= 0; --panel) {
        ptx::wgmma<typename WordPacking<Words>::Word>(
            sum, ptx::wgmma_advance(operand_a, a_at + panel * panel_bytes),
            ptx::wgmma_advance(operand_b, b_at + panel * panel_bytes),
            accumulate || panel < chunk_panels - 1);
      }
    }
  };

  template <int Count>
  static __device__ __forceinline__ void subtract_sum(FullWarpTile<float>& warp_tile,
                                                      float (&sum)[Count]) {
    ptx::wgmma_settle(sum);
#pragma unroll
    for (int i = 0; i < Count; ++i) warp_tile.fragment[i / 4].core[i / 2 % 2].at[i % 2] -= sum[i];
  }

  // Each chunk is a sum of its own. The first warpgroup needs only half of the columns.
  template <int Chunks, class Stages, class Take>
  static __device__ __forceinline__ void subtract_last(FullWarpTile<float>& warp_tile, Stages& ring,
                                                       const Take& take) {
    if (warp_index() < 4) {
      subtract_chunks<0, Chunks>(warp_tile, ring, take);
    } else {
      subtract_chunks<1, Chunks>(warp_tile, ring, take);
    }
  }

 private:
  template <int Warpgroup, int Chunks, class Stages, class Take>
  static __device__ __forceinline__ void subtract_chunks(FullWarpTile<float>& warp_tile,
                                                         Stages& ring, const Take& take) {
#pragma unroll 1
    for (int count = 0; count < Chunks; ++count) {
      if (count > 0) ring.release_for_warp();
      const Operands chunks(take(count), Warpgroup, true);
      float sum[32 * (Warpgroup + 1)];
      ptx::wgmma_declare(sum);
      ptx::wgmma_fence();
      WordPacking<Words>::for_each_small_product(
          [&](int a, int b, bool first) { chunks.multiply(sum, a, b, !first); });
      chunks.multiply(sum, 0, 0, Words > 1);
      ptx::wgmma_commit();
      ptx::wgmma_wait<0>();
      subtract_sum(warp_tile, sum);
    }
  }
};

// The products of several words. The tensor cores truncate each time they accumulate, so the
// large product starts afresh every two chunks, and the small ones have a sum of their own.
// Those keep the tensor cores busy while a large sum is subtracted.
//
// That rounds the warp tile every 64 columns, which is too often for a deep product. So before its
// last few tiles, each large sum starts from what the rounding of the one before left out (Kahan).
template <int Words>
struct WordsProduct : WarpgroupProduct<Words> {
  using Base = WarpgroupProduct<Words>;
  using Base::subtract_sum;
  using typename Base::Operands;
  using Stages = RingCursor<Base::stages, Base::chunk_bytes>;
  static constexpr int uncompensated_tiles = 8;

  struct Cursor : Stateless::Cursor {
    using Stateless::Cursor::Cursor;
    bool short_sums = false;

    __device__ void keep_gemm_rule(Index depth) { short_sums = Base::needs_short_sums(depth); }
  };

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

  template <int Chunks, class Prepare>
  static __device__ __forceinline__ void subtract(FullWarpTile<float>& warp_tile,
                                                  const Prepare& prepare, Stages& ring,
                                                  typename Base::Storage&, Cursor& cursor,
                                                  int tiles, bool diagonal) {
    const int warpgroup = warp_index() / 4;
    float large[64] = {};
    float small[64];
    ptx::wgmma_declare(small);
    bool compensates = false;
    const auto add_small = [&](const Operands& chunks, bool accumulate) {
      Base::for_each_small_product(
          [&](int a, int b, bool first) { chunks.multiply(small, a, b, accumulate || !first); });
      ptx::wgmma_commit();
    };
#pragma unroll 1
    for (int tile = 0; tile < tiles; ++tile) {
#pragma unroll
      for (int chunk = 0; chunk < Chunks; chunk += 2) {
        const Operands early(ring.take(), warpgroup, diagonal);
        ptx::wgmma_fence();
        add_small(early, chunk > 0 || tile > 0);
        ptx::wgmma_wait<1>();
        if (chunk > 0 || tile > 0) ring.release_for_warp(1);

        const Operands late(ring.take(), warpgroup, diagonal);
        ptx::wgmma_fence();
        late.multiply(large, 0, 0, compensates);
        if (cursor.short_sums) {
          ptx::wgmma_commit();
          ptx::wgmma_wait<0>();
          subtract_sum(warp_tile, large);
          ptx::wgmma_fence();
        }
        early.multiply(large, 0, 0, !cursor.short_sums);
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

using SplitProduct = WordsProduct<2>;
using WideProduct = WordsProduct<3>;

struct FastProduct : WarpgroupProduct<1> {
  template <int Chunks, class Prepare>
  static __device__ __forceinline__ void subtract(FullWarpTile<float>& warp_tile,
                                                  const Prepare& prepare, RingCursor<stages>& ring,
                                                  Storage&, Cursor&, int tiles, bool diagonal) {
    const int warpgroup = warp_index() / 4;
    float sum[64];
    ptx::wgmma_declare(sum);
#pragma unroll 1
    for (int chunk = 0; chunk < tiles * Chunks; ++chunk) {
      const Operands chunks(ring.take(), warpgroup, diagonal);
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
