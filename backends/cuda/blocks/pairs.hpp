#pragma once

// Which products of floats go to the tile products of CTA pairs. A pair loads a quarter less than
// two single blocks do, but one block of it idles beside a tile that has no partner. These limits
// are estimates.

#include "blocks/packed_tiles.hpp"
#include "runtime/table.hpp"

namespace kiln::cuda {

// Each of the `matrices` has `paired` tiles in the direction in which pairs form, by `others`.
inline bool pairs_suit_rectangles(Index matrices, Index paired, Index others,
                                  const Device& device) {
  return (paired % 2 == 0 || paired > 8) &&
         matrices * paired * others >= 2 * device.multiprocessors;
}

// A triangle has about one lone tile in each column. It must fill the device for this many `waves`.
inline bool pairs_suit_triangle(Index tiles, int waves, const Device& device) {
  return tiles >= waves * device.multiprocessors;
}

// Makes a row serve only after the self-check.
template <class Op>
constexpr Row<Op> once_checked(Row<Op> row) {
  row.awaits_self_check = true;
  return row;
}

// For a persistent kernel whose clusters have `group` blocks.
inline Index whole_groups(Index blocks, int group) {
  return blocks == 0 ? 0 : std::max<Index>(1, blocks / group) * group;
}

}  // namespace kiln::cuda
