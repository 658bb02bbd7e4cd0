#pragma once

// The scratch memory of the tile kernel: counters, the packed triangles, and a packed copy of the
// right-hand sides in strips of 128. A call that would need too much runs in groups.

#include "blocks/packed_tiles.hpp"

namespace kiln::cuda::triangular {

struct TileGroup {
  Index matrices, strips;  // Of several matrices, a group has all the strips.
};

template <class T>
struct TileScratch {
  PackedTiles<T> l;
  PackedTiles<T> x;  // Transposed, a strip to a row. No task needs a strip's last tile.
  int matrices;

  TileScratch(Index order, bool shares_triangle, const TileGroup& group)
      : l{tiles_in(order), tiles_in(order), true, shares_triangle},
        x{static_cast<int>(group.strips), tiles_in(order) - 1},
        matrices(static_cast<int>(group.matrices)) {}

  // The ticket, and for each tile of x how many warps have packed their share.
  Index counter_bytes() const {
    return (2 + matrices * x.before(x.down) * Index{sizeof(int)} / cache_line) * cache_line;
  }
  Index bytes() const { return counter_bytes() + l.bytes(matrices) + x.bytes(matrices); }

  void place(void* memory) {
    l.base = static_cast<char*>(memory) + counter_bytes();
    x.base = l.base + l.bytes(matrices);
  }
};

template <class Form>
bool shares_triangle(const Form& p) {
  return !p.mixed && p.a.stride[0] == 0;
}

}  // namespace kiln::cuda::triangular
