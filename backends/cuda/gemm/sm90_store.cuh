#pragma once

// Takes a warpgroup's sums to the output.

#include "gemm/sm90_arguments.hpp"
#include "ptx/matrix.cuh"
#include "ptx/roles.cuh"
#include "ptx/tma.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda::sm90 {

// Where a slab lies in the output.
struct Slab {
  int row, column, split;
};

// Calls `visit(pair, address, count)` for each of this thread's pairs of neighbouring columns. From
// `address` on, the output has `count` more columns, or none if that is not positive.
template <class Out, int Count, class Visit>
__device__ void for_each_pair(float (&sum)[Count], const GemmArguments& g, const Slab& slab,
                              const Visit& visit) {
  const int row =
      slab.row + threadIdx.x % group_size / warp_size * 16 + threadIdx.x % warp_size / 4;
  const int column = slab.column + threadIdx.x % 4 * 2;
#pragma unroll
  for (int lower = 0; lower < 2; ++lower) {
    const int columns = row + 8 * lower < g.rows() ? g.columns() - column : 0;
    Out* address = static_cast<Out*>(g.out.data) + slab.split * g.out.split_stride +
                   (row + 8 * lower) * g.out.stride[0] + column * g.out.stride[1];
#pragma unroll
    for (int j = 0; j < Count / 4; ++j) {
      visit(sum + 4 * j + 2 * lower, address, columns - 8 * j);
      address += 8 * g.out.stride[1];
      asm volatile(""
                   : "+l"(address));  // Or every offset is computed ahead of the loop, and spills.
    }
  }
}

template <class Out, int Count>
__device__ void add_old_values(float (&sum)[Count], const GemmArguments& g, const Slab& slab) {
  for_each_pair<Out>(sum, g, slab, [&](float* pair, const Out* address, int count) {
    const Out first = count > 0 ? address[0] : Out{};
    const Out second = count > 1 ? address[g.out.stride[1]] : Out{};
    pair[0] += g.out.beta * convert<float>(first);
    pair[1] += g.out.beta * convert<float>(second);
  });
}

template <class Out, int Count>
__device__ void store_directly(float (&sum)[Count], const GemmArguments& g, const Slab& slab) {
  // Wide tiles of 16-bit values go by TMA if they are aligned at all well.
  if ((sizeof(Out) == 4 || 2 * Count < slab_rows) && g.out.in_pairs) {
    for_each_pair<Out>(sum, g, slab, [&](const float* pair, Out* address, int count) {
      if (count > 0)
        store_pack(address, Pack<Out, 2>{{convert<Out>(pair[0]), convert<Out>(pair[1])}});
    });
  } else {
    for_each_pair<Out>(sum, g, slab, [&](const float* pair, Out* address, int count) {
      if (count > 0) address[0] = convert<Out>(pair[0]);
      if (count > 1) address[g.out.stride[1]] = convert<Out>(pair[1]);
    });
  }
}

// Holds a finished tile in registers, rounded to 16 bits, and sends it off in squares of 64 by 64
// while the next tile is multiplied. If the columns do not divide, a slab's last square overlaps
// the one before.
template <class Out, int Slabs, int Columns>
class Outbox {
 public:
  __device__ Outbox(std::uint32_t buffers, int group) : buffers_(buffers), barrier_(1 + group) {}

  __device__ bool is_empty() const { return sent_ == squares; }

  __device__ void take(const float (&sum)[Slabs][Columns / 2], const Slab& first) {
#pragma unroll
    for (int square = 0; square < squares; ++square) {
      const float* value = sum[square / per_slab] + first_column(square) / 2;
#pragma unroll
      for (int i = 0; i < 16; ++i)
        pairs_[square][i / 4][i % 4] = ptx::round_pair<Out>(value[2 * i], value[2 * i + 1]);
    }
    row_ = first.row;
    column_ = first.column;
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

      // Registers cannot be indexed, so the queue moves up.
#pragma unroll
    for (int i = 0; i < 16 * (squares - 1); ++i)
      pairs_[i / 16][i / 4 % 4][i % 4] = pairs_[i / 16 + 1][i / 4 % 4][i % 4];
  }

  __device__ void send_all(const GemmArguments& g) {
#pragma unroll 1
    while (!is_empty()) send_square(g);
  }

  // Tells the compiler that an empty outbox needs no registers up to here.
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

  std::uint32_t pairs_[squares][4][4] = {};
  std::uint32_t buffers_;
  int barrier_;
  int buffer_ = 0, sent_ = squares;
  int row_ = 0, column_ = 0;
};

template <class In, int Slabs, int Count, class Outbox>
__device__ void store(float (&sum)[Slabs][Count], const GemmArguments& g, const Slab& first,
                      Outbox& outbox) {
  const auto for_each_slab = [&](const auto& visit) {
#pragma unroll
    for (int i = 0; i < Slabs; ++i)
      visit(sum[i], Slab{first.row + i * slab_rows, first.column, first.split});
  };
  if (g.out.alpha != 1) {
    for_each_slab([&](auto& values, const Slab&) {
#pragma unroll
      for (float& value : values) value *= g.out.alpha;
    });
  }
  if (g.out.is_float) {
    if (g.out.beta != 0)
      for_each_slab(
          [&](auto& values, const Slab& slab) { add_old_values<float>(values, g, slab); });
    for_each_slab([&](auto& values, const Slab& slab) { store_directly<float>(values, g, slab); });
    return outbox.forget();
  }
  if (g.out.beta != 0)
    for_each_slab([&](auto& values, const Slab& slab) { add_old_values<In>(values, g, slab); });
  if constexpr (2 * Count >= slab_rows) {
    if (first.row + Slabs * slab_rows <= g.out.tma_extent[0] && first.column + 2 * Count <= g.out.tma_extent[1]) return outbox.take(sum, first);
  }
  for_each_slab([&](auto& values, const Slab& slab) { store_directly<In>(values, g, slab); });
  outbox.forget();
}

}  // namespace kiln::cuda::sm90
