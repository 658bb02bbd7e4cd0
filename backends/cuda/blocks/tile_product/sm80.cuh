#pragma once

// The tile products on mma.sync, for every device without wgmma or tcgen05. Their ring is that of
// copy_ring.cuh.

#include "blocks/tile_product/fp64.cuh"
#include "blocks/tile_product/word_packing.cuh"

namespace kiln::cuda::sm80 {

// The tensor cores truncate each time they accumulate, and on Ampere and Ada twice to an
// instruction. So with several `Words`, every panel is a sum of its own, with the large product
// last. Those sums gather in registers, so that the warp tile is seldom rounded.
template <int Words>
struct WarpProduct : WordPacking<Words>, Stateless {
  using Packing = WordPacking<Words>;
  static constexpr bool has_spare_warps = false;
  static constexpr bool avoids_fp64 = true;

  struct Cursor : Stateless::Cursor {
    using Stateless::Cursor::Cursor;
    int longest_sum = 16;  // In chunks.

    __device__ void keep_gemm_rule(Index depth) {
      longest_sum = static_cast<int>(detail::smaller(depth < 256 ? 2 : depth / 128, longest_sum));
    }
  };

  template <bool Polled = false>
  static __device__ void put(char* packed_tile, unsigned panel, const Panel<float>& x,
                             int warp = warp_index()) {
    Packing::template put_at<false>(packed_tile, panel, warp, x);
  }

  template <int Chunks, class Stages, class Take>
  static __device__ __forceinline__ void subtract_last(FullWarpTile<float>& warp_tile, Stages& ring,
                                                       const Take& take) {
    subtract_triangles<WarpProduct, Chunks>(warp_tile, ring, take, Packing::get_at);
  }

  template <int Chunks, class Prepare, class Stages>
  static __device__ __forceinline__ void subtract(FullWarpTile<float>& warp_tile,
                                                  const Prepare& prepare, Stages& ring,
                                                  typename Packing::Storage&, Cursor& cursor,
                                                  int tiles, bool diagonal) {
    const int chunks = tiles * Chunks;
#pragma unroll 1
    for (int first = 0, end = 0; first < chunks; first = end) {
      // The first sums are short, as in the product of doubles.
      end = Words == 1 ? chunks : min(first + min(max(first, 1), cursor.longest_sum), chunks);
      Sums sums = {};
#pragma unroll 1
      for (int chunk = first; chunk < end; ++chunk) {
        add_chunk(sums, ptx::shared_address(ring.take()), diagonal);
        ring.release();
      }
      if (first == 0) prepare();
#pragma unroll
      for (int i = 0; i < 4 * tile_fragments; ++i)
        warp_tile.fragment[i / 4].core[i / 2 % 2].at[i % 2] -= sums[i / 4][i % 4];
    }
  }

 private:
  using Sums = float[tile_fragments][4];

  // A warp tile's rows of a panel. They serve as A, or as the B of two fragments.
  struct Rows {
    std::uint32_t word[Words][4];

    __device__ Rows(std::uint32_t panel, int place) {
#pragma unroll
      for (int w = 0; w < Words; ++w) {
        ptx::load_core_matrices(word[w],
                                panel + w * Packing::word_bytes + 2 * place * Packing::core_bytes);
      }
    }
  };

  static __device__ __forceinline__ void add_product(float (&total)[4], const Rows& a,
                                                     const Rows& b, int core) {
    float own[4] = {};
    const auto multiply = [&](int a_at, int b_at, bool /*first*/) {
      const auto& words = b.word[b_at / Packing::word_bytes];
      ptx::mma_in<typename Packing::Word>(Words == 1 ? total : own,
                                          a.word[a_at / Packing::word_bytes],
                                          {words[core], words[2 + core]});
    };
    Packing::for_each_small_product(multiply);
    multiply(0, 0, false);
#pragma unroll
    for (int i = 0; i < (Words == 1 ? 0 : 4); ++i) total[i] += own[i];
  }

  // The upper half of a diagonal tile needs only half of the columns.
  static __device__ __forceinline__ void add_chunk(Sums& sums, std::uint32_t stage, bool diagonal) {
    const int own = warp_index();
    stage += lane_index() / 16 * Packing::column_bytes + lane_index() % 16 * 16;
#pragma unroll 1
    for (int panel = 0; panel < Packing::chunk_panels; ++panel, stage += Packing::panel_bytes) {
      const Rows a(stage, own);
#pragma unroll
      for (int place = 0; place < tile_warps; ++place) {
        if (place == tile_warps / 2 && diagonal && own < place) break;
        if (Words == 3 && place % 4 == 2) ptx::hold_back_loads();
        const Rows b(diagonal ? stage : stage + Packing::chunk_bytes, place);
        add_product(sums[2 * place], a, b, 0);
        add_product(sums[2 * place + 1], a, b, 1);
      }
    }
  }
};

using SplitProduct = WarpProduct<2>;
using WideProduct = WarpProduct<3>;
using FastProduct = WarpProduct<1>;

// Shared memory has no room for the tile while the registers hold a partial sum. It waits in local
// memory, and so in the caches.
struct Fp64Product : DoubleProduct {
  static constexpr bool has_spare_warps = false;
  struct Storage {};

  template <int Chunks, class Prepare, class Stages>
  static __device__ __forceinline__ void subtract(FullWarpTile<double>& warp_tile,
                                                  const Prepare& prepare, Stages& ring, Storage&,
                                                  Cursor& cursor, int tiles, bool diagonal) {
    Pair<double> memory[tile_fragments][2];
    const Aside aside = afresh(memory);
    __builtin_assume(__isLocal(aside));
    prepare();
    const int chunks = tiles * Chunks;
    if (diagonal && warp_index() < tile_warps / 2) {
      subtract_chunks<tile_fragments / 2>(warp_tile, ring, aside, chunks, cursor.longest_sum, true);
    } else {
      subtract_chunks<tile_fragments>(warp_tile, ring, aside, chunks, cursor.longest_sum, diagonal);
    }
  }

 private:
  using Aside = Pair<double> (*)[2];

  static __device__ void set_aside(Fragment<double>& sums, Pair<double> (&place)[2]) {
    place[0] = sums.core[0];
    place[1] = sums.core[1];
    sums = {};
  }

  // The sums are those of `DoubleProduct`, but the registers allow no products during a join.
  template <int Fragments, class Stages>
  static __device__ __forceinline__ void subtract_chunks(FullWarpTile<double>& warp_tile,
                                                         Stages& ring, Aside aside, int chunks,
                                                         int longest_sum, bool diagonal) {
    start_sum<Fragments>(ring, diagonal, [&](int b, const auto& sum) {
      warp_tile.fragment[b] = plus(warp_tile.fragment[b], sum());
      set_aside(warp_tile.fragment[b], aside[b]);
      if (b % 4 == 3) ptx::hold_back_loads();
    });
#pragma unroll 1
    for (int first = 0, chunk = 1;; first = chunk) {
      const int end = min(first + min(sum_chunks(first), longest_sum), chunks);
#pragma unroll 1
      for (; chunk < end; ++chunk) continue_sum<Fragments>(warp_tile, ring, diagonal);
#pragma unroll
      for (int b = 0; b < Fragments; ++b) {
        warp_tile.fragment[b] = plus({{aside[b][0], aside[b][1]}}, warp_tile.fragment[b]);
        if (b % 8 == 7) ptx::hold_back_loads();
      }
      if (end == chunks) return;
#pragma unroll
      for (int b = 0; b < Fragments; ++b) set_aside(warp_tile.fragment[b], aside[b]);
    }
  }
};

}  // namespace kiln::cuda::sm80
