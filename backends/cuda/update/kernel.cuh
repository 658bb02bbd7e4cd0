#pragma once

// c −= A·Bᵀ on a tile kernel's `Product`. Both operands first become packed tiles. Persistent
// blocks then take the tiles of c in turn, and none waits for another. A tile's products are summed
// on their own, so each entry of c is rounded once.

#include "blocks/tile_product/pack.cuh"
#include "ptx/load.cuh"

namespace kiln::cuda {

template <class Product>
struct UpdateShared {
  Ring<Product::stages> ring;
  typename Product::Storage product;
  typename Product::State state;
};

// Calls `use(row, column)` for this block's tiles. They go across narrow strips, so that the blocks
// at work share few enough packed tiles for L2.
template <class T, class Use>
__device__ __forceinline__ void for_own_tiles(const UpdateProblem<T>& p, int down, int across,
                                              const Use& use) {
  constexpr int strip = 12;
  int next = blockIdx.x;
#pragma unroll 1
  for (int first = 0; first < across; first += strip) {
    const int width = min(strip, across - first);
    const int top = p.first_row(first * tile_size) / tile_size;
#pragma unroll 1
    for (; next < (down - top) * width; next += gridDim.x) {
      const int row = top + next / width;
      const int column = first + next % width;
      if (p.first_row(column * tile_size) < detail::smaller((row + 1) * tile_size, p.c.extent[0]))
        use(row, column);
    }
    next -= (down - top) * width;
  }
}

// Brings a tile into L2 while its products are formed.
template <class T>
__device__ void prefetch_tile(Strided<T, 2> tile) {
  constexpr int line = cache_line / sizeof(T);
  if (!detail::lies_by_rows(tile)) tile = transposed(tile);
  const int i = threadIdx.x / 2;
  if (i >= tile.extent[0]) return;
  for (int j = threadIdx.x % 2 * line; j < tile.extent[1]; j += 2 * line)
    ptx::prefetch_line(&tile(i, j));
}

// The product of two units may underflow, so they are applied one after the other.
template <class T>
__device__ __forceinline__ void add_warp_tile(const FullWarpTile<T>& warp_tile,
                                              const UpdateProblem<T>& p, int row, int column,
                                              const T* row_units, const T* column_units) {
  constexpr int together = 64 / sizeof(T);
  const Index step = p.c.stride[1];
#pragma unroll
  for (int h = 0; h < 2; ++h) {
    const int i = row * tile_size + row_in_tile(h);
    const int first = column * tile_size + lane_column();
    const int remaining = i < p.c.extent[0] ? p.columns_in(i) - first : 0;
    const T unit = row_units[row_in_tile(h)];
    T* const start = &p.c(i, first);
#pragma unroll
    for (int from = 0; from < tile_fragments; from += together) {
      T old[2 * together];
#pragma unroll
      for (int e = 0; e < 2 * together; ++e) {
        const int at = (from + e / 2) * core_size + e % 2;
        old[e] = at < remaining ? start[at * step] : 0;
      }
#pragma unroll
      for (int e = 0; e < 2 * together; ++e) {
        const int at = (from + e / 2) * core_size + e % 2;
        const T sum = warp_tile.fragment[from + e / 2].core[h].at[e % 2];
        const T value = sizeof(T) == 8
                            ? old[e] + sum
                            : fma(sum * unit, __ldg(column_units + lane_column() + at), old[e]);
        if (at < remaining) start[at * step] = value;
      }
    }
  }
}

template <class Product, class T>
__global__ __launch_bounds__(tile_threads, 1) void update_tiles_kernel(
    const __grid_constant__ UpdateProblem<T> p,
    const __grid_constant__ PackedRows<Product> packed_a,
    const __grid_constant__ PackedRows<Product> packed_b) {
  extern __shared__ __align__(128) char memory[];
  auto& shared = *reinterpret_cast<UpdateShared<Product>*>(memory);
  if (threadIdx.x == 0) {
    shared.ring.init();
    ptx::publish_barriers();
  }
  shared.state.open();
  __syncthreads();

  RingCursor ring(shared.ring);
  if (warp_index() < tile_warps) {
    ptx::grow_registers<232>();
    typename Product::Cursor cursor(shared.state);
    for_own_tiles(p, packed_a.down, packed_b.down, [&](int row, int column) {
      prefetch_tile(block(p.c, row * tile_size, column * tile_size, tile_size, tile_size));
      FullWarpTile<T> warp_tile{};
      Product::subtract(
          warp_tile, [] {}, ring, shared.product, cursor, packed_a.deep, false);
      add_warp_tile(warp_tile, p, row, column, packed_a.units(row), packed_b.units(column));
    });
    cursor.close(ring);
  } else {
    ptx::shrink_registers<40>();
    if (threadIdx.x != consumer_threads) return;
    for_own_tiles(p, packed_a.down, packed_b.down, [&](int row, int column) {
      for (Index at = 0; at < packed_a.deep * PackedRows<Product>::packed_tile_bytes;
           at += chunk_bytes)
        ring.fill(packed_a.packed_tile(row, 0) + at, packed_b.packed_tile(column, 0) + at,
                  chunk_bytes);
    });
  }
}

template <class Product, class T>
cudaError_t start_product(const UpdateProblem<T>& p, const Plan& plan, const Queue& queue) {
  constexpr std::size_t shared_bytes = sizeof(UpdateShared<Product>);
  static_assert(shared_bytes <= most_shared_bytes && Product::operand_bytes == sizeof(T));
  if (p.c.size() == 0 || p.left.size() == 0) return cudaSuccess;
  PackedRows<Product> packed_a(p.left);
  PackedRows<Product> packed_b(p.above);
  const bool same = detail::coincide(p.left, p.above);
  std::shared_ptr<void> memory;
  KILN_TRY(borrow(plan, queue, memory));
  packed_a.base = static_cast<char*>(memory.get());
  packed_b.base = packed_a.base + (same ? 0 : packed_rows_bytes(p.left));
  KILN_TRY(allow_shared(update_tiles_kernel<Product, T>, shared_bytes));
  KILN_TRY(start(pack_rows_kernel<Product, T>, {packed_a.down, consumer_threads}, queue.stream,
                 p.left, packed_a));
  KILN_TRY(start(pack_rows_kernel<Product, T>, {same ? 0 : packed_b.down, consumer_threads},
                 queue.stream, p.above, packed_b));
  const Index blocks =
      std::min<Index>(Index{packed_a.down} * packed_b.down, queue.device.multiprocessors);
  return start(update_tiles_kernel<Product, T>, {blocks, tile_threads, shared_bytes}, queue.stream,
               p, packed_a, packed_b);
}

template <class FloatProduct, class DoubleProduct>
cudaError_t start_update(Any<ops::Update> problem, const Plan& plan, const Queue& queue) {
  return problem.visit([&](const auto& p) {
    constexpr bool is_float = std::is_same_v<decltype(p.c.data), float*>;
    return start_product<std::conditional_t<is_float, FloatProduct, DoubleProduct>>(p, plan, queue);
  });
}

}  // namespace kiln::cuda
