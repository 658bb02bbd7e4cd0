#pragma once

// The epilogue for what TMA cannot store. A thread's accumulators are a slice of one row, which it
// takes to the output.

#include "blocks/tensor_memory.cuh"
#include "gemm/sm100/configs.hpp"

namespace kiln::cuda::sm100 {

template <class Out>
class RowWriter {
 public:
  static constexpr int unit = narrowest_tile;

  // The output has `columns` from this one on, or none if the row lies outside it.
  __device__ RowWriter(const gemm::Destination& out, int split, int row, int column, int columns)
      : out_(out),
        first_(static_cast<Out*>(out.data) + split * out.split_stride + row * out.stride[0] +
               column * out.stride[1]),
        columns_(columns),
        in_packs_(out.stride[1] == 1 && reinterpret_cast<std::uintptr_t>(first_) % 16 == 0) {}

  // With a column-major output, the lanes' single elements are neighbours.
  __device__ void write(const float (&sum)[unit], int offset) const {
    Out* const address = first_ + offset * out_.stride[1];
    if (in_packs_ && offset + unit <= columns_) {
      write_as<16 / sizeof(Out)>(sum, address, 1, unit);
    } else {
      write_as<1>(sum, address, out_.stride[1], columns_ - offset);
    }
  }

 private:
  // The old values are all loaded first, or each load would wait for the store before it.
  template <int Width>
  __device__ void write_as(const float (&sum)[unit], Out* address, Index stride, int count) const {
    Pack<Out, Width> packs[unit / Width] = {};
    if (out_.beta != 0) {
#pragma unroll
      for (int i = 0; i < unit; i += Width) {
        if (i < count) packs[i / Width] = load_pack<Width>(address + i * stride);
      }
    }
#pragma unroll
    for (int i = 0; i < unit; ++i)
      detail::store_scaled(packs[i / Width].at[i % Width], sum[i], out_.alpha, out_.beta);
#pragma unroll
    for (int i = 0; i < unit; i += Width) {
      if (i < count) store_pack(address + i * stride, packs[i / Width]);
    }
  }

  const gemm::Destination& out_;
  Out* first_;
  int columns_;
  bool in_packs_;
};

// A warp's 32 `lanes` of a tile of `width` columns.
template <class Out>
__device__ void write_rows(const gemm::GemmArguments& g, std::uint32_t lanes, int split,
                           int first_row, int column, int width) {
  const int row = first_row + threadIdx.x % warp_size;
  const int columns = min(width, g.columns() - column);
  const RowWriter<Out> writer(g.out, split, row, column, row < g.rows() ? columns : 0);
#pragma unroll 1
  for (int offset = 0; offset < columns && first_row < g.rows(); offset += writer.unit) {
    float sum[RowWriter<Out>::unit];
    tcgen05::load_lanes(sum, lanes + offset);
    writer.write(sum, offset);
    __syncwarp();
  }
}

}  // namespace kiln::cuda::sm100
