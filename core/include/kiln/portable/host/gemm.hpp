#pragma once

// A team takes a tile of c through the whole of k, so the tiling does not change a result's bits.

#include <kiln/portable/host/crew.hpp>

namespace kiln::portable::on_host {

struct Tiling {
  Index rows, columns;
  Crew crew;
};

// The tiling that finishes soonest with rooms that stay below `budget`. The largest keeps a room
// well within a 1 MiB cache.
template <class Acc>
Tiling best_tiling(Index threads, Index m, Index n, Index budget) {
  using detail::ceil_div;
  constexpr Index step = host::panel_bytes / sizeof(Acc);
  constexpr Index packing = 12;  // Packing an element costs about this many of its products.
  Tiling best{};
  double least = 0;
  for (Index rows = host::strip_rows; rows <= 256 && rows < m + host::strip_rows;
       rows += host::strip_rows) {
    for (Index columns = step; columns <= 8 * step && columns < n + step; columns += step) {
      const Index tiles = ceil_div(m, rows) * ceil_div(n, columns);
      const Crew crew = Crew::within(threads, tiles, host::tile_room<Acc>(rows, columns), budget);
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
  const Crew crew = Crew::within(threads, ceil_div(n, step), host::thin_room<Acc>(m, k), budget);
  const Index tiles = host::round_up(ceil_div(n, host::thin_columns), crew.teams);
  return {m, host::round_up(ceil_div(n, tiles), step), crew};
}

template <class In, class Out>
GemmProblem<In, Out> tile_of(const GemmProblem<In, Out>& p, Index row, Index column, Index rows,
                             Index columns) {
  const Index k = p.a.extent[1];
  return {block(p.a, row, 0, rows, k), block(p.b, 0, column, k, columns),
          block(p.c, row, column, rows, columns), p.alpha, p.beta};
}

template <class In, class Out>
bool is_thin(const GemmProblem<In, Out>& p) {
  return p.c.extent[0] <= detail::smaller(host::thin_rows, p.c.extent[1]) && p.b.stride[0] == 1;
}

// For a product that adds nothing.
template <class Exec, class In, class Out>
void scale_only(const Exec& exec, const GemmProblem<In, Out>& p) {
  Launcher<Exec>(exec, Crew::without_rooms(detail::threads_of(exec), p.c.extent[0]))
      .for_each_share(
          "kiln::gemm::tiles", p.c.extent[0], [=](Index first, Index count, void* /*room*/) {
            for (Index i = first; i < first + count; ++i) {
              for (Index j = 0; j < p.c.extent[1]; ++j)
                detail::store_scaled(p.c(i, j), detail::Accumulator<Out>{0}, p.alpha, p.beta);
            }
          });
}

template <class Exec, class In, class Out>
void gemm(const Exec& exec, const host::Loops& loops, GemmProblem<In, Out> p,
          const Options& options) {
  using Acc = detail::Accumulator<Out>;
  using detail::ceil_div;
  const auto& products = loops.get<host::ProductLoops<In, Out>>();
  const Index k = p.a.extent[1];  // If it is 0, so is alpha.
  const Index budget = (p.a.size() + p.b.size()) * Index{sizeof(In)};
  const auto turned = detail::transposed_form(p);
  // Otherwise the loops store along c's rows.
  if (!is_thin(p) && (is_thin(turned) || p.c.stride[0] < p.c.stride[1])) p = turned;
  if (detail::ieee::is_zero(p.alpha)) return scale_only(exec, p);
  const Index m = p.c.extent[0];
  const Index n = p.c.extent[1];
  const bool thin = is_thin(p);
  const Tiling tiling = thin ? thin_tiling<Acc>(detail::threads_of(exec), m, n, k, budget)
                             : best_tiling<Acc>(detail::threads_of(exec), m, n, budget);
  const Index down = ceil_div(m, tiling.rows);
  const auto multiply = [=, &products](Index tile, void* room) {
    const auto part = tile_of(p, tile % down * tiling.rows, tile / down * tiling.columns,
                              tiling.rows, tiling.columns);
    thin ? products.multiply_thin(part, room) : products.multiply_tile(part, room);
  };
  Launcher<Exec>(exec, tiling.crew, options.workspace)
      .for_each_ticket("kiln::gemm::tiles", down * ceil_div(n, tiling.columns), multiply);
}

}  // namespace kiln::portable::on_host
