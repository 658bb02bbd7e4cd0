// n ≤ 128: a block to a matrix, held as 32 by 32 tiles in shared memory. Each warp owns a row of
// tiles, and the columns of tiles are finished in turn, left-looking.

#include "cholesky/kernels.hpp"
#include "cholesky/tile.cuh"

namespace kiln::cuda {
namespace {

template <class T>
__global__ __launch_bounds__(largest_in_shared) void shared_kernel(CholeskyProblem<T> p,
                                                                   int first) {
  __shared__ int bad_pivot[largest_in_shared / warp_size];  // Of each diagonal tile.
  int& info = p.info(blockIdx.x);
  if (first > 0 && info != 0) return;
  const int size = blockDim.x / warp_size;
  const int warp = threadIdx.x / warp_size;
  WarpTile<T>* const tiles = shared_tiles<T>();
  WarpTile<T>* const mine = tiles + tiles_above(warp);

  load_triangle(tiles, slice(p.a, blockIdx.x), size);
  for (int column = 0; column < size; ++column) {
    const WarpTile<T>* const pivots = tiles + tiles_above(column);
    T row[warp_size];
    __syncthreads();
    if (warp >= column) mine[column].read_updated_row(row, mine, pivots, column);
    if (warp == column) {
      const int pivot = mine[column].factor(row);
      if (threadIdx.x % warp_size == 0) bad_pivot[column] = pivot;
    }
    __syncthreads();
    if (warp > column) mine[column].solve(row, pivots[column]);
  }

  const auto l = slice(p.l, blockIdx.x);
  for (int column = 0; column < (p.other == OtherTriangle::zero ? size : warp + 1); ++column) {
    mine[min(column, warp)].store(tile_of(l, warp, column), part_at(warp, column), p.other);
  }
  if (threadIdx.x != 0) return;
  int failed = 0;
  for (int column = size - 1; column >= 0; --column) {
    if (bad_pivot[column] != 0) failed = column * warp_size + bad_pivot[column];
  }
  info = failed != 0 && failed <= l.extent[0] ? first + failed : 0;
}

}  // namespace

template <class T>
cudaError_t factor_in_shared(const CholeskyProblem<T>& p, int first, cudaStream_t stream) {
  const auto bytes = [](int size) { return tiles_above(size) * sizeof(WarpTile<T>); };
  static_assert(tiles_above(largest_in_shared / warp_size) * sizeof(WarpTile<T>) < 99 * 1024,
                "must fit compute capabilities 8.6, 8.9 and 12.0");
  const auto size = static_cast<int>(ceil_div(p.a.extent[1], warp_size));
  if (first == 0) KILN_TRY(allow_shared(shared_kernel<T>, bytes(largest_in_shared / warp_size)));
  return start(shared_kernel<T>, {p.info.size(), size * warp_size, bytes(size)}, stream, p, first);
}

template cudaError_t factor_in_shared(const CholeskyProblem<float>&, int, cudaStream_t);
template cudaError_t factor_in_shared(const CholeskyProblem<double>&, int, cudaStream_t);

}  // namespace kiln::cuda
