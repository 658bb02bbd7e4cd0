#pragma once

// The panels of a factorisation by residues, and its scratch memory.

#include <algorithm>

#include "cholesky/residues/moduli.hpp"
#include "cholesky/tiles/scratch.hpp"

namespace kiln::cuda::residues {

// A product is cut into blocks of two tiles by two, and the matrix is padded to whole blocks.
inline constexpr int block_tiles = 2;
inline constexpr int block_size = block_tiles * tile_size;
inline constexpr int most_panel_tiles = 8;

// A tile of residues has rows of 128 bytes, with the tensor cores' 128-byte swizzle. The order of
// its columns does not matter, since both operands of a product have the same.
inline constexpr int tile_bytes = tile_entries;
inline constexpr int word_bytes = 16;

KILN_FUNCTION constexpr int swizzled(int row, int word) {
  return row * tile_size + (word ^ row % 8) * word_bytes;
}

// The products of a tile of rows and a block of columns are in pieces of 16 columns. A piece has a
// share for each consumer thread: its two fragments, in the order of the registers.
inline constexpr int piece_columns = 16;
inline constexpr int share_bytes = 8;
inline constexpr int pieces = block_size / piece_columns;
inline constexpr int piece_bytes = tile_size * piece_columns;

// The block columns that are factored together, counted in tiles.
struct Panel {
  int first, width;
  int rows;  // From `first` down, with the padding.

  KILN_FUNCTION int end() const { return first + width; }

  // Of those on and below the diagonal.
  KILN_FUNCTION int blocks() const {
    return static_cast<int>(triangle_number(rows / block_tiles) -
                            triangle_number((rows - width) / block_tiles));
  }

  struct Block {
    int row, column;  // Its first tiles in the matrix.
  };

  // Row by row, so that blocks which run together share their operands in L2.
  KILN_FUNCTION Block block(int number) const {
    const int across = width / block_tiles;
    int row = 0;
    for (; row < across && number > row; ++row) number -= row + 1;
    return {first + (row + number / across) * block_tiles, first + number % across * block_tiles};
  }
};

class Scratch {
 public:
  explicit Scratch(Index n)
      : n_(n), tiles_(static_cast<int>(detail::ceil_div(n, block_size)) * block_tiles) {}

  // Narrower panels leave less to the fp64 units, and wider ones read the residues less often.
  Panel panel(int first) const {
    const int width = tiles_ >= 4 * most_panel_tiles ? most_panel_tiles : block_tiles;
    return {first, std::min(width, tiles_ - first), tiles_ - first};
  }

  KILN_FUNCTION int tiles() const { return tiles_; }

  TileScratch for_tiles(const Panel& panel) const {
    return {n_ - Index{panel.first} * tile_size, sizeof(double), sizeof(double), panel.width};
  }

  Index bytes() const {
    const Panel widest = panel(0);
    const Index passing_bytes =
        std::max(for_tiles(widest).bytes(1), product_offset(widest.blocks(), 0, 0));
    return std::max(passing_offset() + passing_bytes,
                    cache_line + TileScratch(n_, sizeof(double), sizeof(double)).bytes(1));
  }
  void place_at(void* memory) { base_ = static_cast<char*>(memory); }

  // There are no moduli if the matrix is left to the tile kernel, which then has the rest of the
  // memory.
  KILN_FUNCTION int* moduli() const { return reinterpret_cast<int*>(base_); }
  KILN_FUNCTION int* is_native() const { return moduli() + 1; }
  char* rest() const { return base_ + cache_line; }

  KILN_FUNCTION double* scales() const { return reinterpret_cast<double*>(base_ + cache_line); }

  // A row's sum of scaled squares so far, in a part for each tile of a panel.
  KILN_FUNCTION double* squares(Index row) const {
    return scales() + padded_order() + row * most_panel_tiles;
  }

  // A row is dead once its own panel is updated, so a square of half the order holds all the live
  // tiles. The triangles above and beside the lower left quarter are transposed into it.
  KILN_FUNCTION int slot(int row, int column) const {
    const int half = tiles_ / 2;
    if (row < half) return column * half + row;
    return column < half ? (row - half) * half + column : (column - half) * half + row - half;
  }

  KILN_FUNCTION char* tile(int which, int row, int column) const {
    return base_ + tiles_offset() + (which * slots() + slot(row, column)) * tile_bytes;
  }

  // A panel's products, and then its tile kernel, have this memory in turn.
  KILN_FUNCTION char* passing() const { return base_ + passing_offset(); }

  // The pieces of one of a block's two rows of tiles.
  KILN_FUNCTION char* product(int block, int row, int which) const {
    return passing() + product_offset(block, row, which);
  }

 private:
  KILN_FUNCTION Index padded_order() const { return Index{tiles_} * tile_size; }
  KILN_FUNCTION Index slots() const { return Index{tiles_} * tiles_ / 4; }
  KILN_FUNCTION Index tiles_offset() const {
    return cache_line + padded_order() * (1 + most_panel_tiles) * Index{sizeof(double)};
  }
  KILN_FUNCTION Index passing_offset() const {
    return tiles_offset() + most_moduli * slots() * tile_bytes;
  }
  KILN_FUNCTION static Index product_offset(Index block, int row, int which) {
    return ((block * block_tiles + row) * most_moduli + which) * pieces * piece_bytes;
  }

  char* base_ = nullptr;
  Index n_;
  int tiles_;
};

}  // namespace kiln::cuda::residues
