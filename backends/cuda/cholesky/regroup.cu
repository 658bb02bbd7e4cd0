// Copies triangles between a batch-fastest layout and contiguous matrices. A block that worked on
// one matrix of such a batch would use 4 or 8 bytes of each 32 that it moved. Here a warp takes the
// same piece of a line from 16 matrices, two lanes to each, and both sides move in whole sectors.

#include "cholesky/kernels.hpp"
#include "runtime/kernel.cuh"

namespace kiln::cuda {
namespace {

constexpr int threads = 256;
constexpr int piece = 32;

// Lines run along the last index. `upper` says which side of the diagonal holds the triangle.
template <class T, bool Gather>
__global__ __launch_bounds__(threads) void regroup_kernel(Strided<const T, 3> from,
                                                          Strided<T, 3> to, bool upper,
                                                          OtherTriangle other,
                                                          unsigned blocks_per_piece) {
  constexpr int pack = 16 / sizeof(T);
  constexpr int packs = piece / pack / 2;
  const auto batch = static_cast<unsigned>(from.extent[0]);
  const auto n = static_cast<int>(from.extent[1]);
  const unsigned item = blockIdx.x % blocks_per_piece * (threads / 2) + threadIdx.x / 2;
  const int line = item / batch;
  const int start = blockIdx.x / blocks_per_piece * piece + threadIdx.x % 2 * pack;

  // The entries that are read and written, counted from `start`.
  const int begin = (upper ? line : 0) - start;
  const int end = (upper ? n : line + 1) - start;
  const int write_begin = other == OtherTriangle::zero ? 0 : begin;
  const int write_end = other == OtherTriangle::zero ? n - start : end;
  if (line >= n || write_end <= -pack || write_begin >= piece) return;
  const T* const source = &from(item % batch, line, start);
  T* const target = &to(item % batch, line, start);

  Pack<T, pack> value[packs];
#pragma unroll
  for (int i = 0, k = 0; i < packs; ++i, k += 2 * pack) {
    if (!Gather && begin <= k && k + pack <= end) {
      value[i] = load_pack<pack>(source + k);
      continue;
    }
#pragma unroll
    for (int e = 0; e < pack; ++e)
      value[i].at[e] = begin <= k + e && k + e < end ? source[(k + e) * from.stride[2]] : 0;
  }
#pragma unroll
  for (int i = 0, k = 0; i < packs; ++i, k += 2 * pack) {
    if constexpr (Gather) {
      // A sector that is written in part would have to be read first.
      const int sector = k - threadIdx.x % 2 * pack;
      if (begin < sector + 2 * pack && sector < end) store_pack(target + k, value[i]);
    } else {
#pragma unroll
      for (int e = 0; e < pack; ++e) {
        if (write_begin <= k + e && k + e < write_end)
          target[(k + e) * to.stride[2]] = value[i].at[e];
      }
    }
  }
}

}  // namespace

template <class T>
cudaError_t regroup(const Strided<const T, 3>& from, const Strided<T, 3>& to, OtherTriangle other,
                    cudaStream_t stream) {
  const bool gather = is_batch_fastest(from);
  const Index* contiguous = gather ? to.stride : from.stride;
  const bool down = contiguous[1] < contiguous[2];
  const Index n = from.extent[1];
  const Index blocks_per_piece = ceil_div(from.extent[0] * n, threads / 2);
  return start(gather ? regroup_kernel<T, true> : regroup_kernel<T, false>,
               {blocks_per_piece * ceil_div(n, piece), threads}, stream,
               down ? transposed(from) : from, down ? transposed(to) : to, down, other,
               static_cast<unsigned>(blocks_per_piece));
}

template cudaError_t regroup(const Strided<const float, 3>&, const Strided<float, 3>&,
                             OtherTriangle, cudaStream_t);
template cudaError_t regroup(const Strided<const double, 3>&, const Strided<double, 3>&,
                             OtherTriangle, cudaStream_t);

}  // namespace kiln::cuda
