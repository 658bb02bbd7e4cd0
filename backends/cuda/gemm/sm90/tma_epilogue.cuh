#pragma once

#include "gemm/line_stores.cuh"
#include "gemm/output_boxes.cuh"
#include "gemm/sm90/configs.hpp"
#include "ptx/roles.cuh"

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
    stage(g, pairs_[0], address);
    ptx::publish_shared();
    ptx::sync(barrier_, group_size);
    if (warp() == 0) store_by_tma(g, sent_, address);
    ++sent_;
    if (++buffer_ == g.pipeline.buffers) buffer_ = 0;
    move_up();
  }

  __device__ void send_all(const GemmArguments& g) {
#pragma unroll 1
    while (!is_empty()) send_box(g);
  }

  // Nothing overlaps a block's last tile, so it leaves all at once, through the idle ring.
  __device__ void send_last(const GemmArguments& g, std::uint32_t ring, int group, int groups) {
    ptx::sync(last_barrier, groups * group_size);
    if (is_empty()) return;
    const std::uint32_t address = ring + group * boxes * box_bytes;
#pragma unroll
    for (int box = 0; box < boxes; ++box) stage(g, pairs_[box], address + box * box_bytes);
    ptx::publish_shared();
    ptx::sync(barrier_, group_size);
#pragma unroll 1
    for (int box = warp(); box < boxes; box += group_size / warp_size)
      store_by_tma(g, box, address + box * box_bytes);
  }

  // For a tile that TMA cannot write.
  __device__ void store_all(const GemmArguments& g) {
    const bool transposed = g.out.transposed;
    ptx::wait_for_stores();
#pragma unroll 1
    for (; !is_empty(); ++sent_, move_up()) {
      ptx::sync(barrier_, group_size);
      stage(g, pairs_[0], buffers_);
      ptx::sync(barrier_, group_size);
      const int rows = g.rows() - row_of(sent_);
      const int columns = g.columns() - column_of(sent_);
      store_lines_by<fragment_rows, fragment_rows, group_size, 1>(
          {static_cast<std::uint16_t*>(g.out.data) + row_of(sent_) * g.out.stride[0] +
               column_of(sent_) * g.out.stride[1],
           g.out.stride[transposed ? 1 : 0], g.out.stride[transposed ? 0 : 1],
           transposed ? columns : rows, transposed ? rows : columns},
          threadIdx.x % group_size, [&](int line, int element) {
            return static_cast<const std::uint16_t*>(__cvta_shared_to_generic(
                buffers_ + line * line_bytes + (2 * element ^ line % 8 * 16)));
          });
    }
    buffer_ = 0;
  }

  // Overwriting an empty epilogue frees its registers for the code before.
  __device__ void forget() {
#pragma unroll
    for (int i = 0; i < 16 * boxes; ++i) pairs_[i / 16][i / 4 % 4][i % 4] = 0;
  }

 private:
  static constexpr int per_fragment = ceil_div(Columns, fragment_rows);
  static constexpr int boxes = Fragments * per_fragment;
  static constexpr int last_barrier = 4;

  static __device__ int first_column(int box) {
    return min(box % per_fragment * fragment_rows, Columns - fragment_rows);
  }

  __device__ int row_of(int box) const { return row_ + box / per_fragment * fragment_rows; }
  __device__ int column_of(int box) const { return column_ + first_column(box); }

  static __device__ int warp() {
    return __shfl_sync(all_lanes, threadIdx.x % group_size / warp_size, 0);
  }

  static __device__ void stage(const GemmArguments& g, const std::uint32_t (&pairs)[4][4],
                               std::uint32_t address) {
    stage_in_box(g.out, pairs, address, threadIdx.x % group_size / warp_size);
  }

  __device__ void store_by_tma(const GemmArguments& g, int box, std::uint32_t address) const {
    const int row = row_of(box);
    const int column = column_of(box);
    if (row >= g.rows() || column >= g.columns()) return;
    if (ptx::elect()) ptx::store_box(output_box(g, row, column), address);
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
