#pragma once

// A team per tile of c.

#include <kiln/team/tile_choice.hpp>

namespace kiln::portable {

template <class In, class Out, class Tile>
struct GemmTile {
  using Acc = detail::Accumulator<Out>;
  using Scratch = Tile;
  using Bounds = TileBounds;
  static constexpr int width = Tile::patches;

  GemmProblem<In, Out> p;
  Index tile_rows;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index tile, Scratch& scratch) const {
    const Index row = tile % tile_rows * Tile::rows;
    const Index column = tile / tile_rows * Tile::columns;
    // As in the BLAS, a and b are not read if alpha is 0.
    const Index k = detail::ieee::is_zero(p.alpha) ? 0 : p.a.extent[1];
    const auto c = block(p.c, row, column, Tile::rows, Tile::columns);
    const auto lines = [&](const Strided<const In, 2>& operand, Index first, Index count) {
      return block(operand, k == 0 ? 0 : first, 0, count, k);  // Without columns, it may be null.
    };
    team::tile_product(
        member, lines(p.a, row, Tile::rows), lines(transposed(p.b), column, Tile::columns), c,
        scratch, [&](int i, int j) { return detail::ieee::is_zero(p.beta) ? Out{} : c(i, j); },
        [&](int i, int j, Acc sum, Out old) {
          detail::store_scaled(old, sum, p.alpha, p.beta);
          c(i, j) = old;
        });
  }
};

template <>
struct Teams<ops::Gemm> : NeedsNoWorkspace {
  template <class Exec, class In, class Out>
  static void run(const Exec& exec, GemmProblem<In, Out> p, const Options& options) {
    if (p.c.size() == 0) return;
    if (p.a.extent[1] == 0) p.alpha = 0;  // Even an infinite one adds nothing.
    // Tiles come in several heights but one width, so a narrow c is better turned on its side.
    if (p.c.extent[1] < detail::smaller(p.c.extent[0], tile_columns))
      p = detail::transposed_form(p);
    const Index across = detail::ceil_div(p.c.extent[1], tile_columns);
    with_best_tile<detail::Accumulator<Out>>(exec, p.c.extent[0], across, [&](auto kind) {
      using Tile = typename decltype(kind)::Scratch;
      const Index down = detail::ceil_div(p.c.extent[0], Tile::rows);
      for_each_task("kiln::gemm::tiles", exec, options, down * across,
                    GemmTile<In, Out, Tile>{p, down});
    });
  }
};

}  // namespace kiln::portable
