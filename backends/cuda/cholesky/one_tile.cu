// n ≤ 128: a block to a matrix, which stays in registers from its load to its store.

#include "blocks/diagonal_tile.cuh"
#include "blocks/other_triangle.cuh"
#include "cholesky/launchers.hpp"
#include "ptx/dependent_launch.cuh"

namespace kiln::cuda {
namespace {

template <int Size>
constexpr int most_threads = Size / warp_rows* warp_size;

// Blocks spend most of their time waiting for pivots, so as many share a multiprocessor as its
// registers allow.
template <class T, int Size, bool Regular>
constexpr int resident_blocks =
    65536 / most_threads<Size> /
    ((Size / 2 + (sizeof(T) == 4 || !Regular ? 40 : 32)) * sizeof(T) / 4 + (Regular ? 0 : 16));

// Zeroes this block's share of the entries above the diagonal of batch-fastest matrices.
// Neighbouring threads take the same line of neighbouring matrices.
template <class T>
__device__ void clear_share(const Strided<T, 3>& matrices) {
  const auto n = static_cast<int>(matrices.extent[1]);
  if (threadIdx.x >= n) return;
  const Index item = Index{blockIdx.x} * n + threadIdx.x;
  const auto line = static_cast<int>(item / gridDim.x);
  const Index matrix = item - Index{line} * gridDim.x;
  const bool rows = matrices.stride[1] < matrices.stride[2];
  T* address = rows ? &matrices(matrix, line, line + 1) : &matrices(matrix, 0, line);
  const Index step = rows ? matrices.stride[2] : matrices.stride[1];
#pragma unroll 4
  for (int left = rows ? n - 1 - line : line; left > 0; --left, address += step)
    __stcs(address, T{0});
}

template <class T, int Size, bool Regular>
__global__ __launch_bounds__(
    most_threads<Size>,
    resident_blocks<T, Size, Regular>) void one_tile_kernel(CholeskyProblem<T> given,
                                                            Strided<T, 3> to_clear) {
  const CholeskyProblem<T> p = known_as<Regular>(given);
  constexpr int blocks = Size / core_size;
  __shared__ alignas(16) PanelBuffers<T, blocks> panels;
  __shared__ alignas(16) Scale<T> scales[Size];
  __shared__ T diagonal[Size];
  ptx::grid_dependency_sync();
  int* const info = &p.info(p.mixed.index(blockIdx.x));
  if (detail::skips(p, blockIdx.x)) return;
  if (threadIdx.x == 0) *info = 0;

  const auto a = p.mixed.matrix(p.a, blockIdx.x);
  const auto n = static_cast<int>(a.extent[0]);
  const int i = threadIdx.x;
  const T entry = i < n ? a(i, i) + (Regular ? 0 : detail::shift_at(p, blockIdx.x)) : 0;
  WarpTile<T, blocks> warp_tile;
  load_warp_tile(warp_tile, a, true);
  if (i < Size) {
    scales[i] = scale_for(entry);
    diagonal[i] = entry * value_of(scales[i]) * value_of(scales[i]);
  }
  __syncthreads();
  if (p.mixed && warp_index() * warp_rows >= n) return;
  drop_diagonal(warp_tile, true);
  scale_warp_tile(warp_tile, scales, scales);

  const auto l = p.mixed.matrix(p.l, blockIdx.x);
  const WarpTileWriter<T> writer(l, p.other == OtherTriangle::keep, scales);
  DiagonalTile<T, blocks>(panels, {info, 0, n}).factor(warp_tile, diagonal, writer);
  if (p.other == OtherTriangle::zero) zero_strips<Size>(l, true, warp_index(), warp_index() + 1);
  clear_share(to_clear);
}

template <class T>
cudaError_t start_one_tile(const CholeskyProblem<T>& p, Copied copied,
                           const Strided<T, 3>& to_clear, cudaStream_t stream) {
  const auto n = static_cast<int>(std::max<Index>(detail::largest_of(p), 1));
  const auto general =
      n <= 64 ? one_tile_kernel<T, 64, false> : one_tile_kernel<T, tile_size, false>;
  const auto kernel = !is_regular(p) ? general
                      : n <= 64      ? one_tile_kernel<T, 64, true>
                      : n <= 96      ? one_tile_kernel<T, 96, true>
                                     : one_tile_kernel<T, tile_size, true>;
  const auto tile_warps = static_cast<int>(ceil_div(n, warp_rows));
  return start(kernel, {detail::batch_of(p), tile_warps * warp_size, 0, copied.a}, stream, p,
               to_clear);
}

}  // namespace

cudaError_t factor_one_tile(const CholeskyGroup& group, const Queue& queue) {
  return group.problem.visit([&](const auto& p) {
    const auto& given = group.given.like(p);
    return start_one_tile(p, group.copied, p.other != given.other ? given.l : decltype(p.l){},
                          queue.stream);
  });
}

}  // namespace kiln::cuda
