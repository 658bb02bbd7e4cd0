#pragma once

// The tile kernel's scratch memory. A finished tile is kept there a second time, packed in the
// layout that the tensor cores read, so later tasks fetch it by plain copies whatever the caller's
// layout.

#include "cholesky/tiles/schedule.hpp"

namespace kiln::cuda {

// A diagonal tile is packed panel by panel. This counts the 16 by 16 blocks before a panel.
KILN_FUNCTION constexpr int blocks_before(int panel) {
  return panel * tile_warps - panel * (panel - 1) / 2;
}

class TileScratch {
 public:
  // `operand_bytes` is the size of an entry in a packed tile below the diagonal.
  TileScratch(Index n, int element_bytes, int operand_bytes, int columns = INT_MAX)
      : tiles_(static_cast<int>(detail::ceil_div(n, tile_size))),
        columns_(static_cast<int>(detail::smaller(columns, tiles_ - 1))),
        packed_tile_bytes_(tile_size * tile_size * operand_bytes),
        diagonal_bytes_(blocks_before(tile_warps) * 16 * 16 * element_bytes),
        row_bytes_(line + tile_size * (int{sizeof(Scale<float>)} + element_bytes)),
        matrix_bytes_(Index{tiles_} * row_bytes_ + Index{columns_} * diagonal_bytes_ +
                      tiles_before(tiles_) * packed_tile_bytes_) {}

  Index bytes(Index batch) const { return line + batch * matrix_bytes_; }
  void place_at(void* memory) { base_ = static_cast<char*>(memory); }

  KILN_FUNCTION int tiles() const { return tiles_; }
  KILN_FUNCTION unsigned* next_ticket() const { return reinterpret_cast<unsigned*>(base_); }

  // How many panels of a row's tiles are published. The next task starts on a tile's first.
  KILN_FUNCTION int* progress(int matrix, int row) const {
    return reinterpret_cast<int*>(of(matrix) + Index{row} * row_bytes_);
  }

  template <class T>
  KILN_FUNCTION Scale<T>* scales(int matrix, int row) const {
    return reinterpret_cast<Scale<T>*>(of(matrix) + Index{row} * row_bytes_ + line);
  }

  // A row's share of the matrix's diagonal, shifted and scaled.
  template <class T>
  KILN_FUNCTION T* diagonal(int matrix, int row) const {
    return reinterpret_cast<T*>(scales<T>(matrix, row) + tile_size);
  }

  // Nothing reads the last diagonal tile, so it is not packed.
  KILN_FUNCTION char* packed_diagonal(int matrix, int row) const {
    return of(matrix) + Index{tiles_} * row_bytes_ + Index{row} * diagonal_bytes_;
  }

  // The packed tiles of one row follow each other.
  KILN_FUNCTION char* packed_tile(int matrix, int row, int column) const {
    return packed_diagonal(matrix, columns_) + (tiles_before(row) + column) * packed_tile_bytes_;
  }

 private:
  static constexpr int line = cache_line;  // Counters that many blocks poll get a cache line each.

  KILN_FUNCTION char* of(int matrix) const { return base_ + line + matrix * matrix_bytes_; }

  KILN_FUNCTION Index tiles_before(int row) const {
    const int sloping = row < columns_ ? row : columns_;
    return triangle_number(sloping - 1) + Index{row - sloping} * columns_;
  }

  char* base_ = nullptr;
  int tiles_;
  int columns_;  // Those that have tiles below the diagonal.
  int packed_tile_bytes_, diagonal_bytes_, row_bytes_;
  Index matrix_bytes_;
};

}  // namespace kiln::cuda
