#pragma once

// The epilogue, which takes a warpgroup's accumulators to the output. A fragment is the result of
// one wgmma: 64 rows of the tile.

#include "gemm/sm90/tma_epilogue.cuh"

namespace kiln::cuda::sm90 {

// Where a fragment lies in the output.
struct FragmentPlace {
  int row, column, split;
};

// Calls `visit(pair, address, count)` for each of this thread's pairs of neighbouring columns. From
// `address` on, the output has `count` more columns, or none if that is not positive.
template <class Out, int Count, class Visit>
__device__ void for_each_pair(float (&sum)[Count], const GemmArguments& g,
                              const FragmentPlace& fragment, const Visit& visit) {
  const int row =
      fragment.row + threadIdx.x % group_size / warp_size * 16 + threadIdx.x % warp_size / 4;
  const int column = fragment.column + threadIdx.x % 4 * 2;
#pragma unroll
  for (int lower = 0; lower < 2; ++lower) {
    const int columns = row + 8 * lower < g.rows() ? g.columns() - column : 0;
    Out* address = static_cast<Out*>(g.out.data) + fragment.split * g.out.split_stride +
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
__device__ void add_old_values(float (&sum)[Count], const GemmArguments& g,
                               const FragmentPlace& fragment) {
  for_each_pair<Out>(sum, g, fragment, [&](float* pair, const Out* address, int count) {
    const Out first = count > 0 ? address[0] : Out{};
    const Out second = count > 1 ? address[g.out.stride[1]] : Out{};
    pair[0] += g.out.beta * convert<float>(first);
    pair[1] += g.out.beta * convert<float>(second);
  });
}

template <class Out, int Count>
__device__ void store_directly(float (&sum)[Count], const GemmArguments& g,
                               const FragmentPlace& fragment) {
  if (g.out.in_pairs) {
    for_each_pair<Out>(sum, g, fragment, [&](const float* pair, Out* address, int count) {
      if (count > 0)
        store_pack(address, Pack<Out, 2>{{convert<Out>(pair[0]), convert<Out>(pair[1])}});
    });
  } else {
    for_each_pair<Out>(sum, g, fragment, [&](const float* pair, Out* address, int count) {
      if (count > 0) address[0] = convert<Out>(pair[0]);
      if (count > 1) address[g.out.stride[1]] = convert<Out>(pair[1]);
    });
  }
}

// The columns of a tile that go through its TMA epilogue. For a few more than one box, a second box
// would almost double the traffic.
constexpr int boxed_columns(int columns) {
  return columns > fragment_rows && columns % fragment_rows <= 16 && columns < 3 * fragment_rows
             ? columns - columns % fragment_rows
             : columns;
}

// The TMA epilogue must be empty.
template <class In, int Fragments, int Count, int Boxed>
__device__ void store(float (&sum)[Fragments][Count], const GemmArguments& g,
                      const FragmentPlace& first, TmaEpilogue<In, Fragments, Boxed>& epilogue) {
  const auto for_each_fragment = [&](const auto& visit) {
#pragma unroll
    for (int i = 0; i < Fragments; ++i)
      visit(sum[i], FragmentPlace{first.row + i * fragment_rows, first.column, first.split});
  };
  if (g.out.alpha != 1) {
    for_each_fragment([&](auto& values, const FragmentPlace&) {
#pragma unroll
      for (float& value : values) value *= g.out.alpha;
    });
  }
  if (g.out.is_float) {
    if (g.out.beta != 0)
      for_each_fragment([&](auto& values, const FragmentPlace& fragment) {
        add_old_values<float>(values, g, fragment);
      });
    for_each_fragment([&](auto& values, const FragmentPlace& fragment) {
      store_directly<float>(values, g, fragment);
    });
    return epilogue.forget();
  }
  if (g.out.beta != 0)
    for_each_fragment([&](auto& values, const FragmentPlace& fragment) {
      add_old_values<In>(values, g, fragment);
    });
  if constexpr (2 * Count >= fragment_rows) {
    if constexpr (Boxed < 2 * Count) {
      for_each_fragment([&](auto& values, const FragmentPlace& fragment) {
        float rest[Count - Boxed / 2];
#pragma unroll
        for (int i = Boxed / 2; i < Count; ++i) rest[i - Boxed / 2] = values[i];
        store_directly<In>(rest, g, {fragment.row, fragment.column + Boxed, fragment.split});
      });
    }
    epilogue.take(sum, first.row, first.column);
    if (first.row + Fragments * fragment_rows > g.out.tma_extent[0] ||
        first.column + 2 * Count > g.out.tma_extent[1])
      epilogue.store_all(g);
  } else {
    for_each_fragment([&](auto& values, const FragmentPlace& fragment) {
      store_directly<In>(values, g, fragment);
    });
    epilogue.forget();
  }
}

}  // namespace kiln::cuda::sm90
