#pragma once

// The tile product on the fp64 tensor instructions. A packed tile is made of 8 by 8 core matrices,
// just as the lanes hold them, column by column.

#include "blocks/tile_product/triangle.cuh"

namespace kiln::cuda {

// Each architecture derives a type of its own from this, so that the linker keeps both kernels.
struct DoubleProduct : Stateless {
  using T = double;
  static constexpr int operand_bytes = sizeof(double);
  static constexpr int chunk_bytes = cuda::chunk_bytes;
  static constexpr bool has_spare_warps = true;
  static constexpr bool avoids_fp64 = false;
  static constexpr int group = 1;
  static constexpr int stages = 3;
  static constexpr int strip_columns = 1;
  static constexpr int column_pairs = tile_fragments * warp_size;

  struct Cursor : Stateless::Cursor {
    using Stateless::Cursor::Cursor;
    int longest_sum = 32;  // In chunks.

    __device__ void keep_gemm_rule(Index depth) {
      longest_sum = static_cast<int>(detail::smaller(depth < 256 ? 1 : depth / 128, longest_sum));
    }
  };

  // The registers hold partial sums, which start from zero and then join the tile here. They have
  // no room for both.
  using Storage = Pair<double>[tile_fragments][2][consumer_threads];

  template <bool Polled = false>
  static __device__ void put(char* packed_tile, int panel, const Panel<double>& x) {
    static_assert(!Polled);
    Pair<double>* const pairs = reinterpret_cast<Pair<double>*>(packed_tile) +
                                2 * panel * column_pairs + 2 * warp_index() * warp_size +
                                lane_index();
#pragma unroll
    for (int i = 0; i < 4; ++i)
      pairs[i / 2 * column_pairs + i % 2 * warp_size] = x.operand[i / 2].core[i % 2];
  }

  template <int Chunks, class Prepare>
  static __device__ __forceinline__ void subtract(FullWarpTile<double>& warp_tile,
                                                  const Prepare& prepare, RingCursor<stages>& ring,
                                                  Storage& aside, Cursor& cursor, int tiles,
                                                  bool diagonal) {
    prepare();
    const int chunks = tiles * Chunks;
    if (diagonal && warp_index() < tile_warps / 2) {
      subtract_chunks<tile_fragments / 2>(warp_tile, ring, aside, chunks, cursor.longest_sum,
                                          diagonal);
    } else {
      subtract_chunks<tile_fragments>(warp_tile, ring, aside, chunks, cursor.longest_sum, diagonal);
    }
  }

  template <int Chunks, class Stages, class Take>
  static __device__ __forceinline__ void subtract_last(FullWarpTile<double>& warp_tile,
                                                       Stages& ring, const Take& take) {
    subtract_triangles<DoubleProduct, Chunks>(
        warp_tile, ring, take, [](const char* chunk, int /*panel*/, int warp, int core, Lane lane) {
          const auto* const pairs = reinterpret_cast<const Pair<double>*>(chunk) +
                                    (2 * warp + core) * warp_size + lane.index;
          return FragmentB<double>{pairs[0], pairs[column_pairs]};
        });
  }

 protected:
  // The chunks in the partial sum that starts at this one. Each sum costs time and rounds the tile
  // once, so their length grows as the square root of their depth, from 64 columns to 512.
  static __device__ int sum_chunks(int first) {
    return first < 16 ? 4 : first < 64 ? 8 : first < 256 ? 16 : 32;
  }

  // The next 16 columns of both operands, as a lane reads them.
  struct Chunk {
    const Pair<double>* operand_a;
    const Pair<double>* operand_b;

    __device__ Chunk(const char* its_stage, bool diagonal) {
      static_assert(chunk_bytes == 2 * column_pairs * sizeof(Pair<double>));
      const auto* const stage = reinterpret_cast<const Pair<double>*>(its_stage) + lane_index();
      operand_a = stage + 2 * warp_index() * warp_size;
      operand_b = diagonal ? stage : stage + 2 * column_pairs;
    }

    __device__ Fragment<double> rows(int half) const {
      return {{operand_a[half * column_pairs], operand_a[half * column_pairs + warp_size]}};
    }
    __device__ Pair<double> columns(int half, int b) const {
      return operand_b[half * column_pairs + b * warp_size];
    }
  };

  template <int Fragments, class Stages>
  static __device__ __forceinline__ void continue_sum(FullWarpTile<double>& warp_tile, Stages& ring,
                                                      bool diagonal) {
    const Chunk chunk(ring.take(), diagonal);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const Fragment<double> x = chunk.rows(half);
#pragma unroll
      for (int b = 0; b < Fragments; ++b)
        warp_tile.fragment[b] = minus_product(warp_tile.fragment[b], x, chunk.columns(half, b));
    }
    ring.release();
  }

  // Calls `use(b, sum)` for each block, where `sum()` starts a sum with the next chunk.
  template <int Fragments, class Stages, class Use>
  static __device__ __forceinline__ void start_sum(Stages& ring, bool diagonal, const Use& use) {
    const Chunk chunk(ring.take(), diagonal);
    const Fragment<double> x[] = {chunk.rows(0), chunk.rows(1)};
#pragma unroll
    for (int b = 0; b < Fragments; ++b) {
      const FragmentB<double> fragment_b{chunk.columns(0, b), chunk.columns(1, b)};
      use(b, [&] { return minus_product({}, x, fragment_b); });
    }
    ring.release();
  }

 private:
  static __device__ Fragment<double> kept(const Storage& aside, int b) {
    return {{aside[b][0][threadIdx.x], aside[b][1][threadIdx.x]}};
  }

  static __device__ void keep(Storage& aside, int b, const Fragment<double>& block) {
    aside[b][0][threadIdx.x] = block.core[0];
    aside[b][1][threadIdx.x] = block.core[1];
  }

  // A sum joins the tile during the first chunk of the next, which hides some of that traffic.
  template <int Fragments>
  static __device__ __forceinline__ void subtract_chunks(FullWarpTile<double>& warp_tile,
                                                         RingCursor<stages>& ring, Storage& aside,
                                                         int chunks, int longest_sum,
                                                         bool diagonal) {
    // The very first chunk is a sum of its own. It often takes nearly all of the tile.
    start_sum<Fragments>(ring, diagonal, [&](int b, const auto& sum) {
      keep(aside, b, plus(warp_tile.fragment[b], sum()));
      warp_tile.fragment[b] = {};
    });
#pragma unroll 1
    for (int first = 0;;) {
      const int end = min(first + min(sum_chunks(first), longest_sum), chunks);
#pragma unroll 1
      for (int chunk = first + 1; chunk < end; ++chunk)
        continue_sum<Fragments>(warp_tile, ring, diagonal);
      if (end == chunks) break;
      first = end;
      start_sum<Fragments>(ring, diagonal, [&](int b, const auto& sum) {
        keep(aside, b, plus(kept(aside, b), warp_tile.fragment[b]));
        warp_tile.fragment[b] = sum();
      });
    }
#pragma unroll
    for (int b = 0; b < Fragments; ++b)
      warp_tile.fragment[b] = plus(kept(aside, b), warp_tile.fragment[b]);
  }
};

}  // namespace kiln::cuda
