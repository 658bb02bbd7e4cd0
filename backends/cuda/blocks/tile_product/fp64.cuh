#pragma once

// The tile product on the fp64 tensor instructions. An image is made of 8 by 8 squares, just as
// the lanes hold them, column by column.

#include "blocks/tile_product/contract.cuh"

namespace kiln::cuda {

// Each architecture derives a type of its own from this, so that the linker keeps both kernels.
struct DoubleProduct : Stateless {
  using T = double;
  static constexpr int operand_bytes = sizeof(double);
  static constexpr int stages = 3;
  static constexpr int strip_columns = 1;
  static constexpr int column_pairs = tile_blocks * warp_size;

  // The registers hold partial sums, which start from zero and then join the tile here. They have
  // no room for both.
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
    const int chunks = tiles * image_chunks<DoubleProduct>;
    if (diagonal && band_index() < bands / 2) {
      subtract_chunks<tile_blocks / 2>(band, ring, aside, chunks, diagonal);
    } else {
      subtract_chunks<tile_blocks>(band, ring, aside, chunks, diagonal);
    }
  }

 private:
  // The chunks in the partial sum that starts at this one. Each sum costs time and rounds the tile
  // once, so their length grows as the square root of their depth, from 64 columns to 512.
  static __device__ int sum_chunks(int first) {
    return first < 16 ? 4 : first < 64 ? 8 : first < 256 ? 16 : 32;
  }

  static __device__ Block<double> kept(const Storage& aside, int b) {
    return {{aside[b][0][threadIdx.x], aside[b][1][threadIdx.x]}};
  }

  static __device__ void keep(Storage& aside, int b, const Block<double>& block) {
    aside[b][0][threadIdx.x] = block.square[0];
    aside[b][1][threadIdx.x] = block.square[1];
  }

  // The next 16 columns of both operands, as a lane reads them.
  struct Chunk {
    const Pair<double>* left;
    const Pair<double>* above;

    __device__ Chunk(RingCursor<stages>& ring, bool diagonal) {
      static_assert(chunk_bytes == 2 * column_pairs * sizeof(Pair<double>));
      const auto* const stage = reinterpret_cast<const Pair<double>*>(ring.take()) + lane_index();
      left = stage + 2 * band_index() * warp_size;
      above = diagonal ? stage : stage + 2 * column_pairs;
    }

    __device__ Block<double> rows(int half) const {
      return {{left[half * column_pairs], left[half * column_pairs + warp_size]}};
    }
    __device__ Pair<double> columns(int half, int b) const {
      return above[half * column_pairs + b * warp_size];
    }
  };

  template <int Blocks>
  static __device__ __forceinline__ void continue_sum(TileBand<double>& band,
                                                      RingCursor<stages>& ring, bool diagonal) {
    const Chunk chunk(ring, diagonal);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const Block<double> x = chunk.rows(half);
#pragma unroll
      for (int b = 0; b < Blocks; ++b)
        band.block[b] = minus_product(band.block[b], x, chunk.columns(half, b));
    }
    ring.release();
  }

  // Calls `use(b, sum)` for each block, where `sum()` starts a sum with the next chunk.
  template <int Blocks, class Use>
  static __device__ __forceinline__ void start_sum(RingCursor<stages>& ring, bool diagonal,
                                                   const Use& use) {
    const Chunk chunk(ring, diagonal);
    const Block<double> x[] = {chunk.rows(0), chunk.rows(1)};
#pragma unroll
    for (int b = 0; b < Blocks; ++b) {
      const Slab<double> slab{chunk.columns(0, b), chunk.columns(1, b)};
      use(b, [&] { return minus_product({}, x, slab); });
    }
    ring.release();
  }

  // A sum joins the tile during the first chunk of the next, which hides some of that traffic.
  template <int Blocks>
  static __device__ __forceinline__ void subtract_chunks(TileBand<double>& band,
                                                         RingCursor<stages>& ring, Storage& aside,
                                                         int chunks, bool diagonal) {
    // The very first chunk is a sum of its own. It often takes nearly all of the tile.
    start_sum<Blocks>(ring, diagonal, [&](int b, const auto& sum) {
      keep(aside, b, plus(band.block[b], sum()));
      band.block[b] = {};
    });
#pragma unroll 1
    for (int first = 0;;) {
      const int end = min(first + sum_chunks(first), chunks);
#pragma unroll 1
      for (int chunk = first + 1; chunk < end; ++chunk) continue_sum<Blocks>(band, ring, diagonal);
      if (end == chunks) break;
      first = end;
      start_sum<Blocks>(ring, diagonal, [&](int b, const auto& sum) {
        keep(aside, b, plus(kept(aside, b), band.block[b]));
        band.block[b] = sum();
      });
    }
#pragma unroll
    for (int b = 0; b < Blocks; ++b) band.block[b] = plus(kept(aside, b), band.block[b]);
  }
};

}  // namespace kiln::cuda
