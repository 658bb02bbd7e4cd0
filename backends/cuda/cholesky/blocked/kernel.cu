// Any n, right-looking: for each panel, factor its diagonal block, solve the rows below and update
// the rest. The work is in place in l and needs no workspace. A matrix whose `info` is set sits
// out.

#include "cholesky/blocked/shared_tile.cuh"
#include "cholesky/blocked/trailing_update.cuh"
#include "cholesky/launchers.hpp"

namespace kiln::cuda {
namespace {

constexpr int warps = 2;
constexpr int panel_width = 64;
constexpr int panel_tiles = panel_width / warp_size;

template <class T>
constexpr int solve_bytes = (tiles_above(panel_tiles) + warps * panel_tiles) *
                            sizeof(SharedTile<T>);

// A warp to a tile; `size` tiles span a matrix.
template <class T>
__global__ __launch_bounds__(warps* warp_size) void copy_kernel(CholeskyProblem<T> p, Index size) {
  __shared__ SharedTile<T> tiles[warps];
  SharedTile<T>& tile = tiles[threadIdx.x / warp_size];
  const Index task = Index{blockIdx.x} * warps + threadIdx.x / warp_size;
  const Index matrix = task / (size * size);
  if (matrix >= p.info.extent[0]) return;
  const Index row = task / size % size;
  const Index column = task % size;
  const Part part = part_at(row, column);
  if (part != Part::none) tile.load(tile_of(slice(p.a, matrix), row, column), part);
  __syncwarp();
  tile.store(tile_of(slice(p.l, matrix), row, column), part, p.other);
}

// A warp to 32 rows of the panel; `groups` blocks cover one matrix.
template <class T>
__global__ __launch_bounds__(warps* warp_size) void solve_kernel(CholeskyStep<T> step,
                                                                 Strided<int, 1> info,
                                                                 unsigned groups) {
  const Index matrix = blockIdx.x / groups;
  if (info(matrix) != 0) return;
  const int warp = threadIdx.x / warp_size;
  const Index tile_row = blockIdx.x % groups * warps + warp;
  const auto panel = slice(step.panel, matrix);
  SharedTile<T>* const diagonal = shared_tiles<T>();
  SharedTile<T>* const mine = diagonal + tiles_above(panel_tiles) + warp * panel_tiles;

  load_triangle(diagonal, slice(step.diagonal, matrix), panel_tiles);
#pragma unroll 1
  for (int column = 0; column < panel_tiles; ++column)
    mine[column].load(tile_of(panel, tile_row, column), Part::whole);
  __syncthreads();
#pragma unroll 1
  for (int column = 0; column < panel_tiles; ++column) {
    const SharedTile<T>* const pivots = diagonal + tiles_above(column);
    T row[warp_size];
    mine[column].read_updated_row(row, mine, pivots, column);
    mine[column].solve(row, pivots[column]);
    __syncwarp();
    mine[column].store(tile_of(panel, tile_row, column), Part::whole, OtherTriangle::keep);
  }
}

template <class T>
cudaError_t start_steps(const CholeskyProblem<T>& p, cudaStream_t stream, int multiprocessors) {
  const Index batch = p.info.size();
  const Index n = p.a.extent[1];
  KILN_TRY(allow_shared(solve_kernel<T>, solve_bytes<T>));
  if (p.other == OtherTriangle::zero || !detail::coincide(p.a, p.l)) {
    const Index size = ceil_div(n, warp_size);
    KILN_TRY(start(copy_kernel<T>, {ceil_div(batch * size * size, warps), warps * warp_size},
                   stream, p, size));
  }
  for (int first = 0; first < n; first += panel_width) {
    const auto step = cholesky_step(p.l, first, panel_width);
    KILN_TRY(factor_diagonal_blocks(diagonal_of(p, step), first, stream));
    const Index groups = ceil_div(step.panel.extent[1], warps * warp_size);
    KILN_TRY(start(solve_kernel<T>, {batch * groups, warps * warp_size, solve_bytes<T>}, stream,
                   step, p.info, static_cast<unsigned>(groups)));
    KILN_TRY(trailing::update(step, p.info, stream, multiprocessors));
  }
  return cudaSuccess;
}

}  // namespace

cudaError_t factor_blocked(const CholeskyGroup& group, const Queue& queue) {
  return group.problem.visit(
      [&](const auto& p) { return start_steps(p, queue.stream, queue.device.multiprocessors); });
}

}  // namespace kiln::cuda
