// n ≤ 32: 8, 16 or 32 lanes to a matrix, a row to a lane. Warps never wait for each other.

#include "cholesky/kernels.hpp"
#include "cholesky/tile.cuh"

namespace kiln::cuda {
namespace {

constexpr int threads = 128;

template <class T, int Size>
__global__ __launch_bounds__(threads) void registers_kernel(CholeskyProblem<T> p) {
  constexpr int matrices = threads / Size;
  __shared__ Tile<T, Size> tiles[matrices];
  Tile<T, Size>& tile = tiles[threadIdx.x / Size];

  // Lanes past the end of the batch factor the identity, to stay in step with their warp.
  const Index matrix = Index{blockIdx.x} * matrices + threadIdx.x / Size;
  const bool exists = matrix < p.info.extent[0];
  tile.load(exists ? slice(p.a, matrix) : Strided<const T, 2>{}, Part::lower);
  __syncwarp();
  T row[Size];
  tile.read_row(row);
  const int failed = tile.factor(row);
  if (!exists) return;
  tile.store(slice(p.l, matrix), Part::lower, p.other);
  if (tile.lane() == 0) p.info(matrix) = failed <= p.a.extent[1] ? failed : 0;
}

template <int Size, class T>
cudaError_t start_size(const CholeskyProblem<T>& p, cudaStream_t stream) {
  return start(registers_kernel<T, Size>, {ceil_div(p.info.size(), threads / Size), threads},
               stream, p);
}

}  // namespace

template <class T>
cudaError_t factor_in_registers(const CholeskyProblem<T>& p, cudaStream_t stream) {
  const Index n = p.a.extent[1];
  if (n <= 8) return start_size<8>(p, stream);
  if (n <= 16) return start_size<16>(p, stream);
  return start_size<largest_in_registers>(p, stream);
}

template cudaError_t factor_in_registers(const CholeskyProblem<float>&, cudaStream_t);
template cudaError_t factor_in_registers(const CholeskyProblem<double>&, cudaStream_t);

}  // namespace kiln::cuda
