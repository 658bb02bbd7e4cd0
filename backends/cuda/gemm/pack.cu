// Copies operands that TMA cannot read. A block takes a tile of one of them. Rows that are
// contiguous already are only shifted. Any other tile goes through shared memory, so that it is
// read along the source's smaller stride and written along the rows.

#include "gemm/plan.hpp"
#include "ptx/dependent_launch.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda {
namespace {

constexpr int side = 64;
constexpr int threads = 256;
constexpr int lines = threads / side;
constexpr int unit = 8;  // Rows are written in whole units of 16 bytes, as cp.async reads them.

using From = Strided<const std::uint16_t, 2>;
using To = Strided<std::uint16_t, 2>;

// A thread writes 16 bytes at a time, from the five words that hold them. Those at the ends of a
// row may reach outside it, so there it reads elements.
__device__ void shift_tile(const From& from, const To& to, Index first_row, Index first_column) {
  constexpr int at_once = threads * unit / side;
  const Index column = first_column + threadIdx.x % (side / unit) * unit;
  const Index left = from.extent[1] - column;
  Pack<std::uint32_t, 4> packs[side / at_once] = {};
  const auto for_each_row = [&](const auto& visit) {
#pragma unroll
    for (int i = 0; i < side / at_once; ++i) {
      const Index row = first_row + i * at_once + threadIdx.x / (side / unit);
      if (row < from.extent[0] && left > 0) visit(packs[i].at, &from(row, 0) + column, row);
    }
  };
  if (left >= unit + 2) {
    for_each_row([&](auto& pairs, const std::uint16_t* first, Index /*row*/) {
      const unsigned skew = reinterpret_cast<std::uintptr_t>(first) / 2 % 2;
      const auto* const words = reinterpret_cast<const std::uint32_t*>(first - skew);
#pragma unroll
      for (int j = 0; j < 4; ++j) pairs[j] = __funnelshift_r(words[j], words[j + 1], 16 * skew);
    });
  } else {
    for_each_row([&](auto& pairs, const std::uint16_t* first, Index /*row*/) {
#pragma unroll
      for (int j = 0; j < unit; ++j)
        pairs[j / 2] |= j < left ? std::uint32_t{first[j]} << j % 2 * 16 : 0;
    });
  }
  for_each_row([&](auto& pairs, const std::uint16_t* /*first*/, Index row) {
    store_pack(reinterpret_cast<std::uint32_t*>(&to(row, 0) + column),
               Pack<std::uint32_t, 4>{{pairs[0], pairs[1], pairs[2], pairs[3]}});
  });
}

__device__ void gather_tile(const From& from, const To& to) {
  __shared__ std::uint16_t tile[side][side + 2];
  const bool down = from.stride[0] < from.stride[1];
  const int along = threadIdx.x % side;
  std::uint16_t values[side / lines];
#pragma unroll
  for (int pass = 0; pass < side / lines; ++pass) {
    const int line = pass * lines + threadIdx.x / side;
    const int i = down ? along : line;
    const int j = down ? line : along;
    values[pass] = i < from.extent[0] && j < from.extent[1] ? from(i, j) : 0;
  }
#pragma unroll
  for (int pass = 0; pass < side / lines; ++pass) {
    const int line = pass * lines + threadIdx.x / side;
    (down ? tile[along][line] : tile[line][along]) = values[pass];
  }
  __syncthreads();
  if (along / unit * unit >= to.extent[1]) return;
  for (int i = threadIdx.x / side; i < to.extent[0]; i += lines) to(i, along) = tile[i][along];
}

__host__ __device__ unsigned tiles_of(Index extent) {
  return static_cast<unsigned>(ceil_div(extent, side));
}

__global__ __launch_bounds__(threads) void pack_kernel(Packing first, Packing second,
                                                       unsigned first_tiles) {
  const bool is_first = blockIdx.x < first_tiles;
  const auto [from, to] = is_first ? first : second;
  const unsigned tile = is_first ? blockIdx.x : blockIdx.x - first_tiles;
  const Index row = Index{tile / tiles_of(from.extent[1])} * side;
  const Index column = Index{tile % tiles_of(from.extent[1])} * side;
  ptx::grid_dependency_sync();
  if (from.stride[1] == 1) {
    shift_tile(from, to, row, column);
  } else {
    gather_tile(block(from, row, column, side, side), block(to, row, column, side, side));
  }
}

}  // namespace

cudaError_t pack_rows(const Packing& first, const Packing& second, cudaStream_t stream) {
  const auto tiles = [](const Packing& each) {
    return tiles_of(each.to.extent[0]) * tiles_of(each.to.extent[1]);
  };
  return start(pack_kernel, {tiles(first) + tiles(second), threads, 0, true}, stream, first, second,
               tiles(first));
}

}  // namespace kiln::cuda
