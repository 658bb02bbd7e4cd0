#pragma once

// n > 128: persistent blocks finish the 128 by 128 tiles of all matrices, left-looking. A task
// loads tile (i, j) into registers and computes
//
//   S = A(i, j) − Σₖ L(i, k)·L(j, k)ᴴ over k < j     syrk or gemm: the tile product
//   L(j, j) = chol(S), or L(i, j) = S·L(j, j)⁻ᴴ      potrf or trsm
//
// consumers.cuh has the eight warps that do the arithmetic, and spare_warps.cuh the other four.
// eight_warps.cuh does without those. A tile of complex numbers is 64 by 64, and they come here
// from n = 33.

#include "blocks/pairs.hpp"
#include "cholesky/tiles/consumers.cuh"
#include "cholesky/tiles/eight_warps.cuh"
#include "cholesky/tiles/spare_warps.cuh"

namespace kiln::cuda {

// A block to a row of tiles. The diagonal must be read now: in place, the factor overwrites it.
template <class Product, class T>
__global__ __launch_bounds__(tile_size) void prepare_kernel(
    const __grid_constant__ CholeskyProblem<T> p, Copied copied, TileScratch scratch,
    TilePanel panel, bool polls) {
  ptx::grid_dependency_sync();
  const bool wanted = panel.wanted == nullptr || *panel.wanted != 0;
  if (blockIdx.x == 0 && threadIdx.x == 0) *scratch.next_ticket() = wanted ? 0 : INT_MAX;
  if (!wanted) return;
  const int matrix = blockIdx.x / scratch.tiles();
  const int row = blockIdx.x % scratch.tiles();
  if (may_poll<T> && polls && row > 0)
    blank_polled_chunks<Product>(scratch.packed_tile(matrix, row, row - 1));
  const auto tile = tile_at(unless_skipped(p, p.a, matrix), copied.a && copied.packed, row, row);
  const int i = threadIdx.x;
  // Below a panel, the diagonal may not have been written yet, and rows are not scaled.
  const bool has_pivots = row < panel.columns;
  using R = Real<T>;
  const R entry =
      has_pivots && i < tile.extent[0] ? real_part(tile(i, i)) + detail::shift_at(p, matrix) : 0;
  const Scale<R> scale = scale_for(has_pivots ? entry : unscaled_diagonal<R>);
  scratch.scales<R>(matrix, row)[i] = scale;
  scratch.diagonal<R>(matrix, row)[i] = entry * value_of(scale) * value_of(scale);
  if (threadIdx.x != 0) return;
  *scratch.progress(matrix, row) = 0;
  if (row == 0 && panel.offset == 0 && !detail::skips(p, matrix)) p.info(p.mixed.index(matrix)) = 0;
}

template <class Product, bool Regular>
__global__ __launch_bounds__(tile_threads, 1) void tiles_kernel(
    const __grid_constant__ CholeskyProblem<typename Product::T> given, Copied copied,
    const __grid_constant__ TileScratch scratch, Schedule schedule, TileTuning tuning, int offset) {
  static_assert(sizeof(TileShared<Product>) <= most_shared_bytes);
  const auto p = known_as<Regular>(given);
  extern __shared__ __align__(128) char memory[];
  auto& shared = *reinterpret_cast<TileShared<Product>*>(memory);
  if (threadIdx.x == 0) shared.init();
  shared.state.open();
  __syncthreads();

  if (warp_index() < tile_warps) {
    ptx::grow_registers<232>();
    const TileCall<typename Product::T> call{p, copied, scratch, offset, tuning.polls};
    RingCursor ring(shared.ring);
    typename Product::Cursor cursor(shared.state);
    shared.for_each_task([&](auto& slot, unsigned /*parity*/, const Task& task) {
      if constexpr (Product::group == 2) {
        if (is_idle<2>(task)) return accompany_tile<Product>(slot, ring, cursor, followed<2>(task));
      }
      finish_tile<Product>(shared, slot, ring, cursor, call, task);
    });
    cursor.close(ring);
  } else {
    ptx::shrink_registers<40>();
    const int role = warp_index() - tile_warps;
    if (role == 0 && lane_index() == 0) produce(shared, scratch, tuning.polls);
    if (role == 1 && lane_index() == 0) publish(shared, scratch, tuning.polls);
    if (role == 2) assign(shared, p, copied, scratch, schedule, tuning);
    if (role == 3) zero_mirrors(shared, p);
  }
}

template <class Product, class T>
cudaError_t start_product(const CholeskyProblem<T>& p, Copied copied, void* memory,
                          const Queue& queue, const TilePanel& panel = {}) {
  TileScratch scratch(std::max<Index>(detail::largest_of(p), 1) * detail::Scalar<T>::parts,
                      sizeof(Real<T>), Product::operand_bytes, panel.columns);
  scratch.place_at(memory);
  const auto batch = static_cast<int>(detail::batch_of(p));
  TileTuning tuning =
      tune_tiles<T>(batch, scratch.tiles(), Product::strip_columns, queue.device.multiprocessors);
  const Schedule schedule(batch, scratch.tiles(), tuning.strip, tuning.group, panel.columns);
  const auto start_both = [&](auto regular, auto general, int threads, std::size_t shared_bytes) {
    const auto kernel = is_regular(p) ? regular : general;
    KILN_TRY(allow_shared(kernel, shared_bytes));
    KILN_TRY(start(prepare_kernel<Product, T>,
                   {Index{batch} * scratch.tiles(), tile_size, 0, copied.a}, queue.stream, p,
                   copied, scratch, panel, tuning.polls));
    return start(kernel, {tuning.blocks, threads, shared_bytes, true, Product::group}, queue.stream,
                 p, copied, scratch, schedule, tuning, panel.offset);
  };
  // Complex numbers leave registers to spare, so one build serves them.
  constexpr bool has_regular = !detail::is_complex<T>;
  if constexpr (Product::group == 2) {
    // Pairs are for large matrices of a regular batch, whose chain of pivots is no limit.
    tuning.blocks = tuning.first_to_rehearse = static_cast<int>(whole_groups(tuning.blocks, 2));
    tuning.polls = false;
    return start_both(tiles_kernel<Product, true>, tiles_kernel<Product, true>, tile_threads,
                      sizeof(TileShared<Product>));
  } else if constexpr (Product::has_spare_warps) {
    return start_both(tiles_kernel<Product, has_regular>, tiles_kernel<Product, false>,
                      tile_threads, sizeof(TileShared<Product>));
  } else {
    const CopyRingSize<EightWarpsShared<Product>> size(queue.device);
    tuning.stages = size.stages;
    tuning.polls = false;
    return start_both(eight_warps_kernel<Product, has_regular>, eight_warps_kernel<Product, false>,
                      consumer_threads, size.bytes());
  }
}

template <class FloatProduct, class DoubleProduct, class Op>
cudaError_t start_tiles(const GroupOf<Op>& group, const Queue& queue) {
  return group.problem.visit([&](const auto& p) {
    constexpr bool is_float = std::is_same_v<decltype(p.shift.data), const float*>;
    using Product = std::conditional_t<is_float, FloatProduct, DoubleProduct>;
    return start_product<
        std::conditional_t<ops::is_on_complex<Op>, ComplexProduct<Product>, Product>>(
        p, group.copied, group.scratch, queue);
  });
}

}  // namespace kiln::cuda
