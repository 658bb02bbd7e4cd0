#pragma once

// The TMA-store epilogue. Two warps share a box of 64 rows, and fill one buffer while TMA reads the
// other.

#include "blocks/tensor_memory.cuh"
#include "gemm/output_boxes.cuh"
#include "gemm/sm100/configs.hpp"

namespace kiln::cuda::sm100 {

template <class Out>
class BoxWriter {
 public:
  __device__ BoxWriter(const gemm::GemmArguments& g, std::uint32_t shared, int warp)
      : g_(g), warp_(warp), buffers_(shared + g.pipeline.buffer_offset(warp / 2)) {}

  // Whether it can take the tile that ends before this row and column.
  __device__ bool takes(int end_row, int end_column) const {
    return g_.pipeline.buffers > 0 && end_row <= g_.out.tma_extent[0] &&
           end_column <= g_.out.tma_extent[1];
  }

  // `lanes` are this warp's, in a tile of `width` columns. If those do not divide, the last box
  // overlaps the one before.
  __device__ void write(std::uint32_t lanes, int tile_row, int tile_column, int width) {
    const int row = tile_row + warp_ / 2 * box_rows;
    if (row >= g_.rows()) return;
#pragma unroll 1
    for (int box = 0; box < min(width, g_.columns() - tile_column); box += box_rows) {
      const int offset = min(box, width - box_rows);
      float sum[2][32];
      tcgen05::load_fragments(sum, lanes + offset, lanes + (16 << 16) + offset);
      const std::uint32_t buffer = buffers_ + buffer_ * gemm::box_bytes;
      buffer_ ^= 1;
      ptx::wait_for_stores<output_buffers - 1>();
      meet();
#pragma unroll
      for (int half = 0; half < 2; ++half) stage(sum[half], buffer, warp_ % 2 * 2 + half);
      ptx::publish_shared();
      meet();
      if (warp_ % 2 == 0 && ptx::elect())
        ptx::store_box(gemm::output_box(g_, row, tile_column + offset), buffer);
      __syncwarp();
    }
  }

 private:
  __device__ void meet() const { ptx::sync(1 + warp_ / 2, 2 * warp_size); }

  __device__ void stage(const float (&sum)[32], std::uint32_t buffer, int part) const {
    std::uint32_t pairs[4][4];
#pragma unroll
    for (int i = 0; i < 16; ++i)
      pairs[i / 4][i % 4] =
          ptx::round_pair<Out>(g_.out.alpha * sum[2 * i], g_.out.alpha * sum[2 * i + 1]);
    gemm::stage_in_box(g_.out, pairs, buffer, part);
  }

  const gemm::GemmArguments& g_;
  int warp_;
  std::uint32_t buffers_;
  int buffer_ = 0;
};

}  // namespace kiln::cuda::sm100
