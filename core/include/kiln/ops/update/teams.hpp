#pragma once

// A team per tile of c.

#include <kiln/induced/teams.hpp>
#include <kiln/ops/syrk/teams.hpp>
#include <kiln/ops/update/complex.hpp>

namespace kiln::portable {

template <class T>
struct UpdateShare {
  using Scratch = team::TileScratch<T, 64, tile_columns>;
  static constexpr int resident = resident_tiles;
  static constexpr int width = Scratch::patches;

  UpdateProblem<T> p;
  Index down;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index tile, Scratch& scratch) const {
    const auto row = static_cast<int>(tile % down * Scratch::rows);
    const auto column = static_cast<int>(tile / down * Scratch::columns);
    const auto c = block(p.c, row, column, Scratch::rows, Scratch::columns);
    if (p.first_row(column) >= row + c.extent[0]) return;
    const bool whole = p.columns_in(row) >= column + c.extent[1];
    const auto is_lower = [&](int i, int j) { return whole || column + j < p.columns_in(row + i); };
    update_tile(member, T{-1}, segment(p.left, row, Scratch::rows),
                segment(p.above, column, Scratch::columns), T{1}, c, scratch, is_lower,
                [](int /*i*/, int /*j*/, T /*value*/) {});
  }
};

template <>
struct Teams<ops::Update> : NeedsNoWorkspace {
  template <class Exec, class T>
  static void run(const Exec& exec, const UpdateProblem<T>& p, const Options& options) {
    if (p.c.size() == 0 || p.left.size() == 0) return;
    const Index down = detail::ceil_div(p.c.extent[0], UpdateShare<T>::Scratch::rows);
    for_each_task("kiln::update::tiles", exec, options,
                  down * detail::ceil_div(p.c.extent[1], tile_columns), UpdateShare<T>{p, down});
  }
};

}  // namespace kiln::portable
