#pragma once

// A warp multiplies four rows at once, so that they share the loading and decoding of x. Up to four
// warps share those rows, taking steps along k in turn.

#include <kiln/cuda/shapes.hpp>

#include "blocks/any_output.cuh"
#include "blocks/divisor.hpp"
#include "gemv/rows.cuh"
#include "ptx/dependent_launch.cuh"

namespace kiln::cuda::gemv {

inline constexpr int warps = 4;
inline constexpr int rows = RowSet<false>::size;
inline constexpr unsigned early_blocks =
    256;  // They fetch into L2 while the kernel before this one ends.

struct Sharing {
  int sharing;  // 2^sharing warps work on one set of rows.
  // The blocks go through a matrix, then the batch. If the batch shares its matrix they go through
  // the batch first, and find the rows in L2. `inner` counts the first of the two.
  bool batch_first;
  Divisor inner;
};

template <class Product>
inline constexpr int resident = resident_or_on_80(Product::resident,
                                                  std::min(Product::resident, 6));

template <class Product, int Blocks, bool Tiled>
__global__ __launch_bounds__(warps* warp_size,
                             resident<Product>) void gemv_kernel(Nvfp4Array<const Byte> a,
                                                                 typename Product::Vector x,
                                                                 AnyOutput y, Sharing plan) {
  __shared__ float warp_sums[warps][rows];
  const unsigned warp = __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
  const unsigned lane = threadIdx.x % warp_size;
  int inner = blockIdx.x;
  const unsigned outer = plan.inner.divide(inner);
  const unsigned member = plan.batch_first ? inner : outer;
  const unsigned group = plan.batch_first ? outer : inner;
  const unsigned part = warp & ((1 << plan.sharing) - 1);
  const unsigned blocks = a.blocks();
  const unsigned step = (warp_size * Blocks) << plan.sharing;
  const RowSet<Tiled> set(a, member, (group * warps + warp) >> plan.sharing);
  Product product(x, member);

  if (part == 0 && lane == 0) {
    const bool early = blockIdx.x < early_blocks;
    if (early) set.prefetch_values(min(blocks, step));
    // A step reads only part of each line of scales.
    if (early || blocks > step) set.prefetch_scales(blocks);
  }
  ptx::grid_dependency_sync();

#pragma unroll 1
  for (unsigned first = part * warp_size * Blocks; first < blocks; first += step) {
    // Lanes past the end multiply the last blocks by zero.
    const unsigned own = first + lane * Blocks;
    const unsigned block = min(own, blocks - Blocks);
    Slice<Blocks> slice[rows];
    product.load(block, own < blocks);
    set.load(slice, block);
    product.add(slice);
  }

  float sums[rows];
#pragma unroll
  for (int i = 0; i < rows; ++i) sums[i] = product.sum(i);
  const float sum = sum_each_row(sums);
  if (lane < rows) warp_sums[warp][lane] = sum;
  __syncthreads();
  const unsigned row = set.row(lane);
  if (part != 0 || lane >= rows || row >= a.rows()) return;
  float total = 0;
#pragma unroll
  for (int i = 0; i < warps; ++i) {
    if (i >> plan.sharing == 0) total += warp_sums[warp + i][lane];
  }
  y.store(member, row, detail::globally_scaled(double{total} * Product::unit, a, x, member, row));
}

// Sharing makes blocks short, so the last ones end together. But an uneven share leaves warps idle,
// which is worth it only while the sets alone would not fill the device twice.
inline int sharing_for(Index sets, Index steps, Index resident_warps) {
  int sharing = steps >= 4 ? 2 : steps >= 2 ? 1 : 0;
  while (steps % (1 << sharing) != 0 && sets << (sharing - 1) >= 2 * resident_warps) --sharing;
  return sharing;
}

template <class Product, int Blocks, bool Tiled>
cudaError_t start_in_layout(const Nvfp4Array<const Byte>& a, const typename Product::Vector& x,
                            const AnyOutput& y, const Queue& queue) {
  const Index sets = RowSet<Tiled>::count(a.rows());
  const int sharing = sharing_for(a.batch() * sets, ceil_div(a.blocks(), warp_size * Blocks),
                                  queue.device.multiprocessors * Product::resident * warps);
  const Index groups = ceil_div(sets, warps >> sharing);
  const bool batch_first = a.values.stride[0] == 0;
  const Index inner = std::max<Index>(batch_first ? a.batch() : groups, 1);
  const Sharing plan{sharing, batch_first, Divisor(static_cast<int>(inner))};
  return start(gemv_kernel<Product, Blocks, Tiled>,
               {a.batch() * groups, warps * warp_size, 0, true}, queue.stream, a, x, y, plan);
}

template <class Product, int Blocks, class Problem>
cudaError_t start_product(const Problem& p, const Queue& queue) {
  const auto a = detail::matrix_of(p);
  const auto in_layout = a.is_tiled() ? start_in_layout<Product, Blocks, true>
                                      : start_in_layout<Product, Blocks, false>;
  return in_layout(a, detail::vector_of(p), AnyOutput(p.y), queue);
}

}  // namespace kiln::cuda::gemv
