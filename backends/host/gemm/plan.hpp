#pragma once

// A team takes a tile of c through the whole of k, so the tiling does not change a result's bits.

#include "gemm/microkernels.hpp"
#include "runtime/launcher.hpp"

namespace kiln::host {

struct Tiling {
  Index rows, columns;
  Crew crew;
};

// The tiling that finishes soonest with rooms that stay below `budget`. The largest keeps a room
// well within a 1 MiB cache.
template <class Acc>
Tiling best_tiling(Index threads, Index m, Index n, Index budget) {
  using detail::ceil_div;
  constexpr Index step = panel_bytes / sizeof(Acc);
  constexpr Index packing = 12;  // Packing an element costs about this many of its products.
  Tiling best{};
  double least = 0;
  for (Index rows = strip_rows; rows <= 256 && rows < m + strip_rows; rows += strip_rows) {
    for (Index columns = step; columns <= 8 * step && columns < n + step; columns += step) {
      const Index tiles = ceil_div(m, rows) * ceil_div(n, columns);
      const Crew crew = Crew::within(threads, tiles, tile_room<Acc>(rows, columns), budget);
      const double time = static_cast<double>(ceil_div(tiles, crew.teams)) *
                          static_cast<double>(rows * columns + packing * (rows + columns));
      if (static_cast<Index>(crew.borrowed_bytes()) >= budget || (least > 0 && time >= least))
        continue;
      least = time;
      best = {rows, columns, crew};
    }
  }
  return best;
}

// As many tiles for each team, none wider than the loops take.
template <class Acc>
Tiling thin_tiling(Index threads, Index m, Index n, Index k, Index budget) {
  using detail::ceil_div;
  constexpr Index step = 6;  // The loops take up to this many columns at once.
  const Crew crew = Crew::within(threads, ceil_div(n, step), thin_room<Acc>(m, k), budget);
  const Index tiles = round_up(ceil_div(n, thin_columns), crew.teams);
  return {m, round_up(ceil_div(n, tiles), step), crew};
}

}  // namespace kiln::host
