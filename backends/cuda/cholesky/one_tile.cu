// n ≤ 128: a block to a matrix, which stays in registers from its load to its store.

#include "cholesky/band_io.cuh"
#include "cholesky/kernels.hpp"

namespace kiln::cuda {
namespace {

template <int Size>
constexpr int most_threads = Size / band_size* warp_size;

// Blocks spend most of their time waiting for pivots, so as many share a multiprocessor as its
// registers allow.
template <class T, int Size>
constexpr int resident_blocks = 65536 / most_threads<Size> /
                                ((Size / 2 + (sizeof(T) == 4 ? 40 : 32)) * sizeof(T) / 4);

template <class T, int Size>
__global__ __launch_bounds__(most_threads<Size>,
                             resident_blocks<T, Size>) void one_tile_kernel(CholeskyProblem<T> p,
                                                                            int first) {
  constexpr int blocks = Size / square_size;
  __shared__ alignas(16) RunBuffers<T, blocks> runs;
  __shared__ alignas(16) T scales[Size];
  int* const info = &p.info(blockIdx.x);
  if (first > 0 && *info != 0) return;
  if (first == 0 && threadIdx.x == 0) *info = 0;

  const auto a = slice(p.a, blockIdx.x);
  const auto n = static_cast<int>(a.extent[0]);
  const int i = threadIdx.x;
  const T diagonal = i < n ? a(i, i) : 0;
  Band<T, blocks> band;
  load_band(band, a, true);
  if (i < Size) scales[i] = i < n ? scale_for(diagonal) : 1;
  __syncthreads();
  scale_band(band, scales, scales);

  const BandWriter<T> writer(slice(p.l, blockIdx.x), p.other == OtherTriangle::keep, scales);
  factor_tile(
      band, runs, {info, first, n}, [&](int panel, const Panel<T>& x) { writer.write(panel, x); },
      [&](const Panel<T>& x, const RunHead<T>&) { writer.write(band_index(), x); });
  writer.zero_beyond(n, p.other);
}

template <int Size, class T>
cudaError_t start_size(const CholeskyProblem<T>& p, int first, cudaStream_t stream) {
  const auto bands = static_cast<int>(ceil_div(p.a.extent[1], band_size));
  return start(one_tile_kernel<T, Size>, {p.info.size(), bands * warp_size}, stream, p, first);
}

}  // namespace

template <class T>
cudaError_t factor_one_tile(const CholeskyProblem<T>& p, int first, cudaStream_t stream) {
  const Index n = p.a.extent[1];
  if (n <= 32) return start_size<32>(p, first, stream);
  if (n <= 64) return start_size<64>(p, first, stream);
  if (n <= 96) return start_size<96>(p, first, stream);
  return start_size<tile_size>(p, first, stream);
}

template cudaError_t factor_one_tile(const CholeskyProblem<float>&, int, cudaStream_t);
template cudaError_t factor_one_tile(const CholeskyProblem<double>&, int, cudaStream_t);

}  // namespace kiln::cuda
