#pragma once

// A block takes a tile of 64 lines, and a line is a pack of `Width` elements for each lane. Short
// rows are padded to a power of two, and fill a tile one after the other. Long ones are cut into
// tiles. Either way a row's subtrees are packs, groups of lanes and groups of lines.

#include "ptx/dependent_launch.cuh"
#include "ptx/load.cuh"
#include "segmented/kernels.hpp"
#include "segmented/lane_tree.cuh"

namespace kiln::cuda::segmented {

inline constexpr int tile_lines = 2 * warp_size;

// Where a tile, or a pack of one, starts.
struct RowPlace {
  Index row, column;
};

template <int Width>
struct RowTiles {
  static constexpr int line_size = warp_size * Width;
  static constexpr int tile_size = tile_lines * line_size;

  Index rows, length;
  Index to_a_row;
  unsigned down;
  int shift = 0;  // A row takes 2^shift places of a tile.

  RowTiles(Index count, Index n)
      : rows(count), length(n), to_a_row(std::max<Index>(1, ceil_div(n, tile_size))) {
    while (1 << shift < std::clamp<Index>(n, Width, tile_size)) ++shift;
    down = static_cast<unsigned>(ceil_div(rows, tile_size >> shift));
  }

  Index count() const { return ceil_div(rows, tile_size >> shift) * to_a_row; }
  __device__ int lanes_to_a_row() const { return (1 << shift) / Width; }
  __device__ int lines_to_a_row() const { return (1 << shift) / line_size; }

  // Tiles go down the rows first. So a scan's tile seldom waits for those before it in its row.
  __device__ RowPlace start(unsigned tile) const {
    return {Index{tile % down} * (tile_size >> shift), Index{tile / down} * tile_size};
  }
};

// One tile of x or y.
template <int Width, class U>
class RowTile {
 public:
  using T = std::remove_const_t<U>;

  __device__ RowTile(const RowTiles<Width>& tiles, const Strided<U, 2>& x, const RowPlace& start)
      : part_(block(x, start.row, start.column, tiles.tile_size, tiles.tile_size)),
        rows_(static_cast<int>(part_.extent[0])),
        length_(static_cast<int>(part_.extent[1])),
        shift_(tiles.shift),
        packed_(x.stride[1] == 1 && (x.extent[0] == 1 || x.stride[0] % Width == 0) &&
                reinterpret_cast<std::uintptr_t>(x.data) % sizeof(Pack<T, Width>) == 0) {}

  // This lane's pack of a line, with zeros past the end of its row.
  __device__ __forceinline__ Pack<T, Width> load(int line) const {
    const U* const from = address(line);
    if (packed_ && left(line) >= Width) return load_pack<Width>(from);
    Pack<T, Width> pack{};
#pragma unroll
    for (int e = 0; e < Width; ++e) {
      if (e < left(line)) pack.at[e] = from[e * part_.stride[1]];
    }
    return pack;
  }

  __device__ __forceinline__ void store(int line, const Pack<T, Width>& pack) const {
    U* const to = address(line);
    if (packed_ && left(line) >= Width) return store_pack(to, pack);
#pragma unroll
    for (int e = 0; e < Width; ++e) {
      if (e < left(line)) to[e * part_.stride[1]] = pack.at[e];
    }
  }

  // Of this lane's pack, within the tile.
  __device__ int row(int line) const { return place(line) >> shift_; }
  __device__ int column(int line) const { return place(line) & ((1 << shift_) - 1); }
  __device__ int left(int line) const { return row(line) < rows_ ? length_ - column(line) : 0; }

  // Brings it into L2, if it is all of one piece.
  __device__ void prefetch() const {
    const int rows = min(rows_, RowTiles<Width>::tile_size >> shift_);
    if (part_.stride[1] == 1 && (rows == 1 || part_.stride[0] == length_))
      ptx::prefetch_bytes(part_.data, rows * length_ * sizeof(T));
  }

 private:
  static __device__ int place(int line) { return (line * warp_size + lane()) * Width; }

  __device__ U* address(int line) const {
    U* const entry = &part_(row(line), column(line));
    __builtin_assume(__isGlobal(entry));
    return entry;
  }

  Strided<U, 2> part_;
  int rows_, length_, shift_;
  bool packed_;
};

// Declines what the kernels for rows do not take, and otherwise gives `plan(tiles)`.
template <int Width, class Planned>
Plan plan_rows(const detail::Cuts& cuts, const Planned& plan) {
  if (cuts.offsets) return Plan::accept().only_if(false);
  if (cuts.rows_fastest)
    return Plan::decline("the row index runs fastest, which suits the team policies");
  const RowTiles<Width> tiles(cuts.count, cuts.length);
  return tiles.count() > max_blocks / 4 || tiles.to_a_row > 1 << 20 ? too_large() : plan(tiles);
}

}  // namespace kiln::cuda::segmented
