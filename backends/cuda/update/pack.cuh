#pragma once

// Turns rows of a factor into packed tiles, each row scaled into the range of fp16.

#include "blocks/tile_product/contract.cuh"
#include "blocks/warp_tile_io.cuh"

namespace kiln::cuda {

// Rows in scratch memory, padded with zeros to whole tiles. Each was divided by its unit.
template <class Product>
struct PackedRows {
  using T = typename Product::T;
  static constexpr Index packed_tile_bytes = tile_chunks<Product> * chunk_bytes;

  int down, deep;  // In tiles.
  char* base = nullptr;

  explicit PackedRows(const Strided<const T, 2>& rows)
      : down(static_cast<int>(ceil_div(rows.extent[0], tile_size))),
        deep(static_cast<int>(ceil_div(rows.extent[1], tile_size))) {}

  // The packed tiles of one row follow each other.
  __device__ char* packed_tile(int row, int depth) const {
    return base + (Index{row} * deep + depth) * packed_tile_bytes;
  }
  __device__ T* units(int row) const {
    return reinterpret_cast<T*>(packed_tile(down, 0)) + Index{row} * tile_size;
  }
};

// Calls `use(x)` with a warp tile's share of each 16 columns, from `first` on and as many as
// `Panels`.
template <int Panels, class T, class Use>
__device__ __forceinline__ void read_panels(const LaneRows<const T>& rows, int first,
                                            const Use& use) {
  Panel<T> x[Panels];
#pragma unroll
  for (int h = 0; h < 2; ++h) {
    const T* address = rows.start[h] + first * rows.step;
    const int remaining = rows.remaining[h] - first;
#pragma unroll
    for (int b = 0; b < 2 * Panels; ++b, address += core_size * rows.step) {
#pragma unroll
      for (int e = 0; e < 2; ++e)
        x[b / 2].l[b % 2].core[h].at[e] =
            b * core_size + e < remaining ? address[e * rows.step] : 0;
    }
  }
#pragma unroll
  for (int panel = 0; panel < Panels; ++panel) use(panel, x[panel]);
}

// The power of two that brings a row's largest entry into [2¹³, 2¹⁴), where fp16 has room for it.
inline __device__ float unit_for(float largest) {
  return __int_as_float(max((__float_as_int(largest) >> 23) - 13, 1) << 23);
}

// A block to a row of tiles. Floats are read twice, first for their units; doubles need none. It
// also starts the tickets of the kernel that follows.
template <class Product, class T>
__global__ __launch_bounds__(consumer_threads) void pack_rows_kernel(
    const __grid_constant__ Strided<const T, 2> matrix,
    const __grid_constant__ PackedRows<Product> packed, unsigned* ticket) {
  if (blockIdx.x == 0 && threadIdx.x == 0) *ticket = 0;
  constexpr int together = 16 / sizeof(T);
  const int row = blockIdx.x;
  const int columns = packed.deep * tile_size;
  const LaneRows<const T> rows(segment(matrix, Index{row} * tile_size, tile_size), false);
  T unit[] = {1, 1};
  if constexpr (std::is_same_v<T, float>) {
    float largest[2] = {};
#pragma unroll 1
    for (int first = 0; first < columns; first += together * warp_rows) {
      read_panels<together>(rows, first, [&](int /*panel*/, const Panel<T>& x) {
#pragma unroll
        for (int i = 0; i < 8; ++i)
          largest[i % 2] = fmaxf(largest[i % 2], fabsf(x.l[i / 4].core[i % 2].at[i / 2 % 2]));
      });
    }
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      largest[h] = fmaxf(largest[h], __shfl_xor_sync(all_lanes, largest[h], 1));
      unit[h] = unit_for(fmaxf(largest[h], __shfl_xor_sync(all_lanes, largest[h], 2)));
    }
  }
  if (lane_column() == 0) {
    packed.units(row)[row_in_tile(0)] = unit[0];
    packed.units(row)[row_in_tile(1)] = unit[1];
  }
#pragma unroll 1
  for (int first = 0; first < columns; first += together * warp_rows) {
    read_panels<together>(rows, first, [&](int panel, Panel<T>& x) {
#pragma unroll
      for (int i = 0; i < 8; ++i)
        x.l[i / 4].core[i % 2].at[i / 2 % 2] *= reciprocal_of_scale(unit[i % 2]);
      x.operand[0] = as_operand(x.l[0]);
      x.operand[1] = as_operand(x.l[1]);
      Product::put(packed.packed_tile(row, first / tile_size),
                   first % tile_size / warp_rows + panel, x);
    });
  }
}

}  // namespace kiln::cuda
