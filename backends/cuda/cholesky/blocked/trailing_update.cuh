#pragma once

// The trailing update (syrk): target −= source·sourceᵀ on and below the diagonal, with fused
// multiply-adds. A block takes one tile, and a thread holds a patch of it in registers. The product
// is symmetric, so the kernel is free to call x whichever index of the target runs faster in
// memory, and y the other.

#include "cholesky/blocked/steps.hpp"
#include "runtime/kernel.cuh"

namespace kiln::cuda::trailing {

inline constexpr int side = 16;  // Threads along each edge of a tile.
inline constexpr int threads = side * side;
// Columns of the source in shared memory at once. It divides a panel's width.
inline constexpr int depth = 16;

// One tile's rows of the source, `depth` columns at a time from the last to the first: into
// registers, then into shared memory.
template <class T, int Patch>
class Feed {
 public:
  static constexpr int pack = 16 / sizeof(T);
  static constexpr int size = side * Patch;
  using Slice = T[depth][size + pack];

  __device__ Feed(const Strided<T, 2>& source, Index first_row) {
    const bool down = source.stride[0] <= source.stride[1];
    const int fast = threadIdx.x % side;
    const int slow = threadIdx.x / side;
    row_ = down ? fast : slow;
    k_ = down ? slow : fast;
    rows_ = static_cast<int>(source.extent[0] - first_row);
    address_ = &source(first_row + row_, source.extent[1] - depth + k_);
  }

  __device__ void fetch(const Strided<T, 2>& source) {
#pragma unroll
    for (int i = 0; i < Patch; ++i) {
      value_[i] = row_ + i * side < rows_ ? address_[i * side * source.stride[0]] : T{0};
    }
    address_ -= depth * source.stride[1];
  }

  __device__ void put(Slice& slice) const {
#pragma unroll
    for (int i = 0; i < Patch; ++i) slice[k_][row_ + i * side] = value_[i];
  }

  // A thread's i-th row of the tile: packs are interleaved, so a warp reads consecutive ones.
  static __device__ int place(int thread, int i) {
    return (i / pack * side + thread) * pack + i % pack;
  }

  static __device__ void get(T (&value)[Patch], const Slice& slice, int k, int thread) {
#pragma unroll
    for (int i = 0; i < Patch; i += pack) {
      const auto values = load_pack<pack>(&slice[k][place(thread, i)]);
#pragma unroll
      for (int e = 0; e < pack; ++e) value[i + e] = values.at[e];
    }
  }

 private:
  const T* address_;
  int row_, k_, rows_;
  T value_[Patch];
};

template <class T, int Patch>
__global__ __launch_bounds__(threads, Patch == 4 ? 2 : 1) void update_kernel(
    CholeskyStep<T> step, Strided<int, 1> info, unsigned tile_rows, unsigned tile_columns) {
  using F = Feed<T, Patch>;
  __shared__ alignas(16) typename F::Slice x_slice, y_slice;
  const Index matrix = blockIdx.x / (tile_rows * tile_columns);
  const Index row = Index{blockIdx.x % tile_rows} * F::size;
  const Index column = Index{blockIdx.x / tile_rows % tile_columns} * F::size;
  if (column > row || info(matrix) != 0) return;

  const auto source = slice(step.source, matrix);
  const bool x_is_row = step.target.stride[1] <= step.target.stride[2];
  const int tx = threadIdx.x % side;
  const int ty = threadIdx.x / side;
  F x_feed(source, x_is_row ? row : column);
  F y_feed(source, x_is_row ? column : row);

  T sum[Patch][Patch] = {};
  x_feed.fetch(source);
  y_feed.fetch(source);
  for (int left = static_cast<int>(source.extent[1]); left > 0; left -= depth) {
    x_feed.put(x_slice);
    y_feed.put(y_slice);
    __syncthreads();
    if (left > depth) {
      x_feed.fetch(source);
      y_feed.fetch(source);
    }
    T part[Patch][Patch] = {};  // A partial sum, in the order of base/summation.hpp.
#pragma unroll
    for (int k = depth - 1; k >= 0; --k) {
      T x[Patch], y[Patch];
      F::get(x, x_slice, k, tx);
      F::get(y, y_slice, k, ty);
#pragma unroll
      for (int j = 0; j < Patch; ++j) {
#pragma unroll
        for (int i = 0; i < Patch; ++i) part[j][i] += x[i] * y[j];
      }
    }
#pragma unroll
    for (int at = 0; at < Patch * Patch; ++at)
      sum[at / Patch][at % Patch] += part[at / Patch][at % Patch];
    __syncthreads();
  }

  const auto tile = block(slice(step.target, matrix), row, column, F::size, F::size);
  const auto c = x_is_row ? tile : transposed(tile);
  const auto in_triangle = [&](int x, int y) {
    return x < c.extent[0] && y < c.extent[1] && (column < row || (x_is_row ? y <= x : x <= y));
  };
  // All of a line's loads go before its stores, so that they are in flight together.
#pragma unroll
  for (int j = 0; j < Patch; ++j) {
    const int y = F::place(ty, j);
    T old[Patch];
#pragma unroll
    for (int i = 0; i < Patch; ++i)
      old[i] = in_triangle(F::place(tx, i), y) ? c(F::place(tx, i), y) : T{0};
#pragma unroll
    for (int i = 0; i < Patch; ++i) {
      if (in_triangle(F::place(tx, i), y)) c(F::place(tx, i), y) = old[i] - sum[j][i];
    }
  }
}

template <int Patch, class T>
cudaError_t start_patch(const CholeskyStep<T>& step, const Strided<int, 1>& info,
                        cudaStream_t stream) {
  const Index rows = ceil_div(step.target.extent[1], side * Patch);
  const Index columns = ceil_div(step.target.extent[2], side * Patch);
  return start(update_kernel<T, Patch>, {info.size() * rows * columns, threads}, stream, step, info,
               static_cast<unsigned>(rows), static_cast<unsigned>(columns));
}

template <class T>
cudaError_t update(const CholeskyStep<T>& step, const Strided<int, 1>& info, cudaStream_t stream,
                   int multiprocessors) {
  // Large tiles are more efficient, but only when there are enough of them and they are mostly
  // full. Their sums do not fit in registers as doubles.
  constexpr Index large = side * 8;
  [[maybe_unused]] const bool plenty = step.target.extent[2] >= 4 * large &&
                                       step.target.size() >= 8 * multiprocessors * large * large;
  if constexpr (sizeof(T) == 4) {
    if (plenty) return start_patch<8>(step, info, stream);
  }
  return start_patch<4>(step, info, stream);
}

}  // namespace kiln::cuda::trailing
