#pragma once

// The tiles that GEMM and Cholesky choose from. The choice does not change a result's bits.

#include <kiln/dispatch/teams.hpp>
#include <kiln/team/tile_product.hpp>

namespace kiln::portable {

inline constexpr int tile_columns = 64;

// Two teams to a core, so that one multiplies while the other waits at a barrier.
inline constexpr int resident_tiles = 2;

template <class Acc, int Rows>
struct TileKind {
  using Scratch = team::TileScratch<Acc, Rows, tile_columns>;
};

// Calls `use(TileKind)` with the tile that finishes `across` columns of tiles, each of m rows,
// soonest. A tall tile reads less for each product, and a short one wastes less and makes more
// teams.
template <class Acc, class Exec, class Use>
void with_best_tile(const Exec& exec, Index m, Index across, const Use& use) {
  const Index cores = std::max(1, teams_to_fill(exec, team::TileScratch<Acc>::patches));
  const auto time = [&](Index rows) {
    constexpr Index overhead_in_rows = 24;
    return detail::ceil_div(detail::ceil_div(m, rows) * across, cores) * (rows + overhead_in_rows);
  };
  // The tallest tile's sums do not fit in registers as doubles.
  if constexpr (sizeof(Acc) == 4) {
    if (time(128) <= std::min(time(64), time(16))) return use(TileKind<Acc, 128>{});
  }
  if (time(64) <= time(16)) return use(TileKind<Acc, 64>{});
  use(TileKind<Acc, 16>{});
}

}  // namespace kiln::portable
