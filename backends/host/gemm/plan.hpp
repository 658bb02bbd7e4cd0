#pragma once

// A team takes a tile of c through the whole of k, so the tiling does not change a result's bits.

#include "gemm/microkernels.hpp"
#include "runtime/launcher.hpp"

namespace kiln::host {

struct Tiling {
  Index rows, columns;
  ThreadPlan thread_plan;
};

// The tiling that finishes soonest with workspaces that stay below `budget`. For 16-bit operands
// the largest stays well within a 1 MiB cache. Floats and doubles cost more to pack, and so
// gain from tiles that do not.
template <class In, class Acc>
Tiling best_tiling(Index threads, Index batch, Index m, Index n, Index budget) {
  using detail::ceil_div;
  constexpr Index step = panel_bytes / sizeof(Acc);
  constexpr Index packing = 12;  // Packing an element costs about this many of its products.
  constexpr Index widest = (detail::is_real<In> ? 24 : 8) * step;
  Tiling best{};
  double least = 0;
  for (Index rows = strip_rows; rows <= 256 && rows < m + strip_rows; rows += strip_rows) {
    for (Index columns = step; columns <= widest && columns < n + step; columns += step) {
      const Index tiles = batch * ceil_div(m, rows) * ceil_div(n, columns);
      const ThreadPlan thread_plan =
          ThreadPlan::within(threads, tiles, tile_work_bytes<Acc>(rows, columns), budget);
      const double time = static_cast<double>(ceil_div(tiles, thread_plan.teams)) *
                          static_cast<double>(rows * columns + packing * (rows + columns));
      if (static_cast<Index>(thread_plan.borrowed_bytes()) >= budget ||
          (least > 0 && time >= least))
        continue;
      least = time;
      best = {rows, columns, thread_plan};
    }
  }
  return best;
}

// As many tiles for each team, none wider than the microkernels take.
template <class Acc>
Tiling thin_tiling(Index threads, Index batch, Index m, Index n, Index k, Index budget) {
  using detail::ceil_div;
  constexpr Index step = 6;  // The microkernels take up to this many columns at once.
  const ThreadPlan thread_plan =
      ThreadPlan::within(threads, batch * ceil_div(n, step), thin_work_bytes<Acc>(m, k), budget);
  const Index tiles = round_up(ceil_div(n, thin_columns), ceil_div(thread_plan.teams, batch));
  return {m, round_up(ceil_div(n, tiles), step), thread_plan};
}

}  // namespace kiln::host
