#pragma once

// The tile product on the fp64 tensor instructions. An image is made of 8 by 8 squares, just as
// the lanes hold them, column by column.

#include "cholesky/tiles.cuh"

namespace kiln::cuda {

// Each architecture derives a type of its own from this, so that the linker keeps both kernels.
struct DoubleProduct : Stateless {
  using T = double;
  static constexpr int operand_bytes = sizeof(double);
  static constexpr int stages = 3;
  static constexpr int strip_columns = 1;
  static constexpr int column_pairs = tile_blocks * warp_size;

  // One long sum would round more with every term, so it is set aside after this many tiles. The
  // registers have no room for a second copy.
  static constexpr int tiles_per_sum = 4;
  using Storage = Pair<double>[tile_blocks][2][band_threads];

  static __device__ void put(char* image, int panel, const Panel<double>& x) {
    Pair<double>* const pairs = reinterpret_cast<Pair<double>*>(image) + 2 * panel * column_pairs +
                                2 * band_index() * warp_size + lane_index();
#pragma unroll
    for (int i = 0; i < 4; ++i)
      pairs[i / 2 * column_pairs + i % 2 * warp_size] = x.operand[i / 2].square[i % 2];
  }

  template <class Prepare>
  static __device__ __forceinline__ void subtract(TileBand<double>& band, const Prepare& prepare,
                                                  RingCursor<stages>& ring, Storage& aside, Cursor&,
                                                  int tiles, bool diagonal) {
    prepare();
#pragma unroll 1
    for (int done = 0; done < tiles; done += tiles_per_sum) {
      if (done > 0) {
        for_each_pair(band, aside, [&](Pair<double>& held, Pair<double>& kept) {
          kept = done == tiles_per_sum ? held : sum(held, kept);
          held = {};
        });
      }
      const int chunks = min(tiles_per_sum, tiles - done) * image_chunks<DoubleProduct>;
      if (diagonal && band_index() < bands / 2) {
        subtract_chunks<tile_blocks / 2>(band, ring, chunks, diagonal);
      } else {
        subtract_chunks<tile_blocks>(band, ring, chunks, diagonal);
      }
    }
    if (tiles > tiles_per_sum) {
      for_each_pair(band, aside,
                    [](Pair<double>& held, const Pair<double>& kept) { held = sum(held, kept); });
    }
  }

 private:
  static __device__ Pair<double> sum(const Pair<double>& a, const Pair<double> b) {
    return {{a.at[0] + b.at[0], a.at[1] + b.at[1]}};
  }

  template <class Visit>
  static __device__ __forceinline__ void for_each_pair(TileBand<double>& band, Storage& aside,
                                                       const Visit& visit) {
#pragma unroll
    for (int b = 0; b < tile_blocks; ++b) {
#pragma unroll
      for (int h = 0; h < 2; ++h) visit(band.block[b].square[h], aside[b][h][threadIdx.x]);
    }
  }

  template <int Blocks>
  static __device__ __forceinline__ void subtract_chunks(TileBand<double>& band,
                                                         RingCursor<stages>& ring, int chunks,
                                                         bool diagonal) {
    constexpr int chunk_pairs = chunk_bytes / sizeof(Pair<double>);
    const int own = 2 * band_index() * warp_size;
#pragma unroll 1
    for (int chunk = 0; chunk < chunks; ++chunk) {
      const auto* const stage = reinterpret_cast<const Pair<double>*>(ring.take()) + lane_index();
      const Pair<double>* const left = stage + own;
      const Pair<double>* const above = diagonal ? stage : stage + chunk_pairs;
#pragma unroll
      for (int at = 0; at < chunk_pairs; at += column_pairs) {
        const Block<double> x{{left[at], left[at + warp_size]}};
#pragma unroll
        for (int b = 0; b < Blocks; ++b)
          band.block[b] = minus_product(band.block[b], x, above[at + b * warp_size]);
      }
      ring.release();
    }
  }
};

}  // namespace kiln::cuda
