#pragma once

// syrk on a block-cyclic share of a matrix, c −= A·Bᵀ. Its operands are rows of a factor, which two
// fp16 words serve once each row is scaled, in half the products that syrk needs. A tile's products
// are summed on their own, so each entry of c is rounded once.

#include "blocks/prefetch.cuh"
#include "blocks/tile_product/tasks.cuh"
#include "update/pack.cuh"

namespace kiln::cuda {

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

template <class Product>
struct UpdateJob {
  using T = typename Product::T;
  using Feed = ChunkFeed<Product::chunk_bytes>;

  UpdateProblem<T> p;
  PackedRows<Product> a, b;
  unsigned* ticket;

  __host__ __device__ unsigned tickets() const { return a.down * b.down; }
  __device__ Index rule_depth() const { return INT_MAX; }

  // Tickets go across narrow strips, so that the blocks at work share few enough packed tiles for
  // L2.
  __device__ TileTask task(unsigned number) const {
    constexpr int strip = 12;
    const int first = number / (strip * a.down) * strip;
    const int width = min(strip, b.down - first);
    const int within = number - first * a.down;
    const TileTask task{0, within / width, first + within % width};
    return meets_triangle(task) ? task : TileTask{};
  }

  __device__ bool meets_triangle(const TileTask& task) const {
    return p.first_row(task.column * tile_size) <
           detail::smaller((task.row + 1) * tile_size, p.c.extent[0]);
  }

  static __device__ int& along(TileTask& task) { return task.row; }
  __device__ bool has(const TileTask& task) const {
    return task.row < a.down && meets_triangle(task);
  }

  __device__ Feed feed(const TileTask& task) const {
    return tiles_feed<Product>(a.packed_tile(task.row, 0), b.packed_tile(task.column, 0), a.deep);
  }

  template <class Subtract, class Stages>
  __device__ __forceinline__ void compute(const TileTask& task, const Subtract& subtract,
                                          Stages& /*ring*/) const {
    __builtin_assume(a.deep > 0);
    prefetch_tile<consumer_threads>(tile_of(p.c, task.row, task.column));
    FullWarpTile<T> warp_tile{};
    subtract(
        warp_tile, [] {}, a.deep, false);
    add_warp_tile(warp_tile, p, task.row, task.column, a.units(task.row), b.units(task.column));
  }
};

template <class Product, class T>
cudaError_t start_product(const UpdateProblem<T>& p, const Plan& plan, const Queue& queue) {
  static_assert(Product::operand_bytes == sizeof(T));
  if (p.c.size() == 0 || p.left.size() == 0) return cudaSuccess;
  PackedRows<Product> packed_a(p.left);
  PackedRows<Product> packed_b(p.above);
  const bool same = detail::coincide(p.left, p.above);
  std::shared_ptr<void> memory;
  KILN_TRY(borrow(plan, queue, memory));
  auto* const ticket = static_cast<unsigned*>(memory.get());
  packed_a.base = static_cast<char*>(memory.get()) + cache_line;
  packed_b.base = packed_a.base + (same ? 0 : packed_rows_bytes(p.left));
  KILN_TRY(start(pack_rows_kernel<Product, T>, {packed_a.down, consumer_threads}, queue.stream,
                 p.left, packed_a, ticket));
  KILN_TRY(start(pack_rows_kernel<Product, T>, {same ? 0 : packed_b.down, consumer_threads},
                 queue.stream, p.above, packed_b, ticket));
  return start_tasks<Product>(UpdateJob<Product>{p, packed_a, packed_b, ticket}, queue);
}

template <class FloatProduct, class DoubleProduct>
cudaError_t start_update(Any<ops::Update> problem, const Plan& plan, const Queue& queue) {
  return problem.visit([&](const auto& p) {
    constexpr bool is_float = std::is_same_v<decltype(p.c.data), float*>;
    return start_product<std::conditional_t<is_float, FloatProduct, DoubleProduct>>(p, plan, queue);
  });
}

}  // namespace kiln::cuda
