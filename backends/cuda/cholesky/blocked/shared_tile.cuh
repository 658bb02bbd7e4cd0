#pragma once

// A square tile in shared memory, worked on by a warp whose lanes hold a row each in registers. The
// tile is column-major: a lane's own row is free of bank conflicts, and a column is broadcast to
// all lanes in 16-byte loads.

#include "runtime/kernel.cuh"

namespace kiln::cuda {

// Which elements of a tile belong to the lower triangle of its matrix.
enum class Part { whole, lower, none };

template <class T>
struct alignas(16) SharedTile {
  static constexpr int pack = 16 / sizeof(T);
  using Row = T[warp_size];

  T column[warp_size][warp_size + pack];

  static __device__ int lane() { return threadIdx.x % warp_size; }

  // Calls `visit(step, i, j, address)` for this lane's share, lanes running along the smaller
  // stride.
  template <class U, class Visit>
  static __device__ void sweep(const Strided<U, 2>& matrix, const Visit& visit) {
    const bool down = matrix.stride[0] <= matrix.stride[1];
    const Index pitch = down ? matrix.stride[1] : matrix.stride[0];
    U* address = matrix.data + lane() * (down ? matrix.stride[0] : matrix.stride[1]);
#pragma unroll
    for (int step = 0; step < warp_size; ++step, address += pitch) {
      visit(step, down ? lane() : step, down ? step : lane(), address);
    }
  }

  // What lies outside the matrix or the part is filled from the identity.
  template <class U>
  __device__ void load(const Strided<U, 2>& from, Part part) {
    const int rows = static_cast<int>(from.extent[0]);
    const int columns = static_cast<int>(from.extent[1]);
    const bool lower = part == Part::lower;
    Row value;
    sweep(from, [&](int step, int i, int j, U* address) {
      value[step] = i < rows && j < columns && (!lower || j <= i) ? *address : T(lower && i == j);
    });
    sweep(from, [&](int step, int i, int j, U*) { column[j][i] = value[step]; });
  }

  __device__ void store(const Strided<T, 2>& to, Part part, OtherTriangle other) const {
    const int rows = static_cast<int>(to.extent[0]);
    const int columns = static_cast<int>(to.extent[1]);
    sweep(to, [&](int, int i, int j, T* address) {
      const bool held = part == Part::whole || (part == Part::lower && j <= i);
      const T value = held ? column[j][i] : T{0};
      if (i < rows && j < columns && (held || other == OtherTriangle::zero)) *address = value;
    });
  }

  // row[i] -= factor · column[j][i], for i from `first` on.
  __device__ void subtract_column(Row& row, T factor, int j, int first) const {
#pragma unroll
    for (int base = 0; base < warp_size; base += pack) {
      if (base + pack <= first) continue;
      const auto values = load_pack<pack>(&column[j][base]);
#pragma unroll
      for (int e = 0; e < pack; ++e) {
        if (base + e >= first) row[base + e] -= factor * values.at[e];
      }
    }
  }

  // Reads this lane's row of (this − Σ left[q]·above[q]ᵀ). The products are summed on their own
  // first, which rounds less than subtracting them one by one.
  __device__ void read_updated_row(Row& row, const SharedTile* left, const SharedTile* above,
                                   int count) const {
#pragma unroll
    for (T& value : row) value = 0;
    for (int q = 0; q < count; ++q) {
#pragma unroll 4
      for (int k = 0; k < warp_size; ++k)
        above[q].subtract_column(row, left[q].column[k][lane()], k, 0);
    }
#pragma unroll
    for (int j = 0; j < warp_size; ++j) row[j] += column[j][lane()];
  }

  // This tile ← rows · L⁻ᵀ, for the factored tile L.
  __device__ void solve(Row& row, const SharedTile& l) {
    const T reciprocal = 1 / l.column[lane()][lane()];
#pragma unroll
    for (int j = 0; j < warp_size; ++j) {
      row[j] *= __shfl_sync(all_lanes, reciprocal, j);
      l.subtract_column(row, row[j], j, j + 1);
    }
#pragma unroll
    for (int j = 0; j < warp_size; ++j) column[j][lane()] = row[j];
  }
};

// The lower triangle of a grid of tiles is kept row by row; this counts the tiles above a row.
__host__ __device__ constexpr int tiles_above(int row) { return row * (row + 1) / 2; }

template <class T>
__device__ Strided<T, 2> tile_of(const Strided<T, 2>& matrix, Index row, Index column) {
  return block(matrix, row * warp_size, column * warp_size, warp_size, warp_size);
}

inline __device__ Part part_at(Index row, Index column) {
  return column < row ? Part::whole : column == row ? Part::lower : Part::none;
}

// The block's warps load the lower triangle of a matrix of `size` by `size` tiles.
template <class T, class U>
__device__ void load_triangle(SharedTile<T>* tiles, const Strided<U, 2>& matrix, int size) {
  for (int at = threadIdx.x / warp_size; at < tiles_above(size); at += blockDim.x / warp_size) {
    int row = 0;
    while (tiles_above(row + 1) <= at) ++row;
    const int column = at - tiles_above(row);
    tiles[at].load(tile_of(matrix, row, column), part_at(row, column));
  }
}

template <class T>
__device__ SharedTile<T>* shared_tiles() {
  extern __shared__ uint4 shared[];
  return reinterpret_cast<SharedTile<T>*>(shared);
}

}  // namespace kiln::cuda
