// A block moves a tile through shared memory, so that it reads along the source's smaller stride
// and writes along the rows.

#include "gemm/plan.hpp"
#include "ptx/dependent_launch.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda {
namespace {

constexpr int side = 64;
constexpr int threads = 256;
constexpr int lines = threads / side;

__global__ __launch_bounds__(threads) void pack_kernel(Strided<const std::uint16_t, 2> from,
                                                       Strided<std::uint16_t, 2> to) {
  __shared__ std::uint16_t tile[side][side + 2];
  const auto mn_major = static_cast<unsigned>(ceil_div(from.extent[1], side));
  const Index row = Index{blockIdx.x / mn_major} * side;
  const Index column = Index{blockIdx.x % mn_major} * side;
  from = block(from, row, column, side, side);
  to = block(to, row, column, side, side);
  const bool down = from.stride[0] < from.stride[1];
  const int along = threadIdx.x % side;
  ptx::grid_dependency_sync();

  std::uint16_t values[side / lines];
#pragma unroll
  for (int pass = 0; pass < side / lines; ++pass) {
    const int line = pass * lines + threadIdx.x / side;
    const int i = down ? along : line;
    const int j = down ? line : along;
    values[pass] = i < from.extent[0] && j < from.extent[1] ? from(i, j) : 0;
  }
#pragma unroll
  for (int pass = 0; pass < side / lines; ++pass) {
    const int line = pass * lines + threadIdx.x / side;
    (down ? tile[along][line] : tile[line][along]) = values[pass];
  }
  __syncthreads();
  if (along >= to.extent[1]) return;
  for (int i = threadIdx.x / side; i < to.extent[0]; i += lines) to(i, along) = tile[i][along];
}

}  // namespace

cudaError_t pack_rows(const Strided<const std::uint16_t, 2>& from,
                      const Strided<std::uint16_t, 2>& to, cudaStream_t stream) {
  const Index blocks = ceil_div(from.extent[0], side) * ceil_div(from.extent[1], side);
  return start(pack_kernel, {blocks, threads, 0, true}, stream, from, to);
}

}  // namespace kiln::cuda
