#pragma once

// Takes a warpgroup's sums to the output.

#include "gemm/sm90/tma_epilogue.cuh"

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
      // Or every offset is computed ahead of the tile loop, and spills.
      asm volatile("" : "+l"(address));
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
  // Wide 16-bit tiles seldom come here, so they are spared the second copy of this code.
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

// The columns of a tile that go through its outbox. For a few more than one square, a second square
// would almost double the traffic.
constexpr int boxed_columns(int columns) {
  return columns > slab_rows && columns <= slab_rows + 16 ? slab_rows : columns;
}

// The outbox must be empty.
template <class In, int Slabs, int Count, int Boxed>
__device__ void store(float (&sum)[Slabs][Count], const GemmArguments& g, const Slab& first,
                      Outbox<In, Slabs, Boxed>& outbox) {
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
    if (first.row + Slabs * slab_rows <= g.out.tma_extent[0] &&
        first.column + 2 * Count <= g.out.tma_extent[1]) {
      if constexpr (Boxed < 2 * Count) {
        for_each_slab([&](auto& values, const Slab& slab) {
          float rest[Count - Boxed / 2];
#pragma unroll
          for (int i = Boxed / 2; i < Count; ++i) rest[i - Boxed / 2] = values[i];
          store_directly<In>(rest, g, {slab.row, slab.column + Boxed, slab.split});
        });
      }
      return outbox.take(sum, first.row, first.column);
    }
  }
  for_each_slab([&](auto& values, const Slab& slab) { store_directly<In>(values, g, slab); });
  outbox.forget();
}

}  // namespace kiln::cuda::sm90
