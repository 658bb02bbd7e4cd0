#pragma once

// How the tile kernel runs a batch. A few matrices wait for their chain of pivots, and many for
// main memory. None of this changes a bit of the factor.

#include <algorithm>

#include "blocks/sizes.hpp"

namespace kiln::cuda {

// A double's last product takes longer than its handover, so polling gains it nothing.
template <class T>
inline constexpr bool may_poll = sizeof(detail::Real<T>) == 4;

// Only one of the first warps rehearses in a block, so that it waits for no other. Together they
// have all of a diagonal tile's code.
inline constexpr int rehearsed_warps = 3;

struct TileTuning {
  int strip, group;  // For the `Schedule`.
  // A block takes its next ticket once this panel is finished. A ticket that waits in a busy block
  // may hold up a chain, but an early one gives its tile time to arrive from main memory.
  int panel_before_ticket;
  bool polls;  // As handover.cuh explains.
  // The blocks that the first column of tiles does not need begin with a rehearsal.
  int blocks, first_to_rehearse;
  int stages;  // Of a ring that the consumers fill.
};

template <class T>
TileTuning tune_tiles(int batch, int tiles, int strip_columns, int multiprocessors) {
  constexpr Index rehearsing = 32;  // An H100 gains less from 16, and no more from 100.
  const Index column = Index{batch} * tiles;
  const Index each = triangle_number(tiles);
  const bool is_long = batch > 1 && batch * each >= 12 * multiprocessors;
  // A group's tasks. With more, packed tiles leave L2 before they are read; with fewer, tasks wait.
  const Index group_tasks = sizeof(detail::Real<T>) == 4 ? 72 : 24;
  TileTuning tuning{};
  // With few tiles to a column, the columns of a strip would wait for each other.
  tuning.strip = tiles >= 16 && column >= 64 ? strip_columns : 1;
  tuning.group = is_long ? static_cast<int>(std::max<Index>(1, (group_tasks + each / 2) / each))
                         : std::max(1, batch);
  tuning.panel_before_ticket = is_long ? 0 : 2;
  tuning.polls = may_poll<T> && 2 * column <= multiprocessors;
  tuning.blocks = static_cast<int>(std::min<Index>(
      multiprocessors, std::max(batch * each, batch > 0 ? column + rehearsing : 0)));
  tuning.first_to_rehearse = static_cast<int>(std::min<Index>(column, multiprocessors));
  return tuning;
}

}  // namespace kiln::cuda
