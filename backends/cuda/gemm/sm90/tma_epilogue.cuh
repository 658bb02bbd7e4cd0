#pragma once

#include "gemm/sm90/configs.hpp"
#include "ptx/matrix.cuh"
#include "ptx/roles.cuh"
#include "ptx/tma.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda::sm90 {

// Holds a warpgroup's part of a finished tile in registers, rounded to 16 bits, and sends it off by
// TMA in squares of 64 by 64 while the next tile is multiplied. If the columns do not divide, a
// slab's last square overlaps the one before.
template <class Out, int Slabs, int Columns>
class Outbox {
 public:
  __device__ Outbox(std::uint32_t buffers, int group) : buffers_(buffers), barrier_(1 + group) {}

  __device__ bool is_empty() const { return sent_ == squares; }

  template <int Count>
  __device__ void take(const float (&sum)[Slabs][Count], int row, int column) {
#pragma unroll
    for (int square = 0; square < squares; ++square) {
      const float* value = sum[square / per_slab] + first_column(square) / 2;
#pragma unroll
      for (int i = 0; i < 16; ++i)
        pairs_[square][i / 4][i % 4] = ptx::round_pair<Out>(value[2 * i], value[2 * i + 1]);
    }
    row_ = row;
    column_ = column;
    sent_ = 0;
  }

  __device__ void send_square(const GemmArguments& g) {
    if (buffer_ == 0) {
      ptx::wait_for_stores();
      ptx::sync(barrier_, group_size);
    }
    const std::uint32_t address = buffers_ + buffer_ * square_bytes;
    const bool transposed = g.out.transposed;
    const int warp = __shfl_sync(all_lanes, threadIdx.x % group_size / warp_size, 0);
    const int lane = threadIdx.x % warp_size;
#pragma unroll
    for (int quarter = 0; quarter < 4; ++quarter) {
      const int down = 2 * warp + lane / 8 % 2;
      const int along = 2 * quarter + lane / 16;
      const int line = 8 * (transposed ? along : down) + lane % 8;
      const int piece = (transposed ? down : along) ^ lane % 8;
      ptx::store_squares(address + line * line_bytes + 16 * piece, pairs_[0][quarter], transposed);
    }
    ptx::publish_shared();
    ptx::sync(barrier_, group_size);
    const int row = row_ + sent_ / per_slab * slab_rows;
    const int column = column_ + first_column(sent_);
    if (warp == 0 && row < g.rows() && column < g.columns()) {
      if (ptx::elect())
        ptx::store_box({&g.out.map, transposed ? row : column, transposed ? column : row}, address);
    }
    ++sent_;
    if (++buffer_ == g.pipeline.buffers) buffer_ = 0;
    move_up();
  }

  __device__ void send_all(const GemmArguments& g) {
#pragma unroll 1
    while (!is_empty()) send_square(g);
  }

  // Overwriting an empty outbox frees its registers for the code before.
  __device__ void forget() {
#pragma unroll
    for (int i = 0; i < 16 * squares; ++i) pairs_[i / 16][i / 4 % 4][i % 4] = 0;
  }

 private:
  static constexpr int per_slab = ceil_div(Columns, slab_rows);
  static constexpr int squares = Slabs * per_slab;

  static __device__ int first_column(int square) {
    return min(square % per_slab * slab_rows, Columns - slab_rows);
  }

  // Registers cannot be indexed, so the next square to send is always the first.
  __device__ void move_up() {
#pragma unroll
    for (int i = 0; i < 16 * (squares - 1); ++i)
      pairs_[i / 16][i / 4 % 4][i % 4] = pairs_[i / 16 + 1][i / 4 % 4][i % 4];
  }

  std::uint32_t pairs_[squares][4][4] = {};
  std::uint32_t buffers_;
  int barrier_;
  int buffer_ = 0, sent_ = squares;
  int row_ = 0, column_ = 0;
};

}  // namespace kiln::cuda::sm90
