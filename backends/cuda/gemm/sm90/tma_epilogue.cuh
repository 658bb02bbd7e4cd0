#pragma once

#include "gemm/sm90/configs.hpp"
#include "ptx/matrix.cuh"
#include "ptx/roles.cuh"
#include "ptx/tma.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda::sm90 {

// Holds a warpgroup's part of a finished tile in registers, rounded to 16 bits, and sends it off by
// TMA in boxes of 64 by 64 while the next tile is multiplied. If the columns do not divide, a
// fragment's last box overlaps the one before.
template <class Out, int Fragments, int Columns>
class TmaEpilogue {
 public:
  __device__ TmaEpilogue(std::uint32_t buffers, int group)
      : buffers_(buffers), barrier_(1 + group) {}

  __device__ bool is_empty() const { return sent_ == boxes; }

  template <int Count>
  __device__ void take(const float (&sum)[Fragments][Count], int row, int column) {
#pragma unroll
    for (int box = 0; box < boxes; ++box) {
      const float* value = sum[box / per_fragment] + first_column(box) / 2;
#pragma unroll
      for (int i = 0; i < 16; ++i)
        pairs_[box][i / 4][i % 4] = ptx::round_pair<Out>(value[2 * i], value[2 * i + 1]);
    }
    row_ = row;
    column_ = column;
    sent_ = 0;
  }

  __device__ void send_box(const GemmArguments& g) {
    if (buffer_ == 0) {
      ptx::wait_for_stores();
      ptx::sync(barrier_, group_size);
    }
    const std::uint32_t address = buffers_ + buffer_ * box_bytes;
    const bool transposed = g.out.transposed;
    const int warp = __shfl_sync(all_lanes, threadIdx.x % group_size / warp_size, 0);
    const int lane = threadIdx.x % warp_size;
#pragma unroll
    for (int quarter = 0; quarter < 4; ++quarter) {
      const int down = 2 * warp + lane / 8 % 2;
      const int along = 2 * quarter + lane / 16;
      const int line = 8 * (transposed ? along : down) + lane % 8;
      const int unit = (transposed ? down : along) ^ lane % 8;
      ptx::store_core_matrices(address + line * line_bytes + 16 * unit, pairs_[0][quarter],
                               transposed);
    }
    ptx::publish_shared();
    ptx::sync(barrier_, group_size);
    const int row = row_ + sent_ / per_fragment * fragment_rows;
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
    while (!is_empty()) send_box(g);
  }

  // Overwriting an empty epilogue frees its registers for the code before.
  __device__ void forget() {
#pragma unroll
    for (int i = 0; i < 16 * boxes; ++i) pairs_[i / 16][i / 4 % 4][i % 4] = 0;
  }

 private:
  static constexpr int per_fragment = ceil_div(Columns, fragment_rows);
  static constexpr int boxes = Fragments * per_fragment;

  static __device__ int first_column(int box) {
    return min(box % per_fragment * fragment_rows, Columns - fragment_rows);
  }

  // Registers cannot be indexed, so the next box to send is always the first.
  __device__ void move_up() {
#pragma unroll
    for (int i = 0; i < 16 * (boxes - 1); ++i)
      pairs_[i / 16][i / 4 % 4][i % 4] = pairs_[i / 16 + 1][i / 4 % 4][i % 4];
  }

  std::uint32_t pairs_[boxes][4][4] = {};
  std::uint32_t buffers_;
  int barrier_;
  int buffer_ = 0, sent_ = boxes;
  int row_ = 0, column_ = 0;
};

}  // namespace kiln::cuda::sm90
