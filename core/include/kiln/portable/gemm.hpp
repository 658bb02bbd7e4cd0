#pragma once

// A team per tile of c.

#include <kiln/portable/launch.hpp>
#include <kiln/team/tile_product.hpp>

namespace kiln::portable {

template <class In, class Out>
struct GemmTile {
  using Acc = detail::Accumulator<Out>;
  using Scratch = team::TileScratch<Acc>;
  static constexpr int width = Scratch::patches;

  GemmProblem<In, Out> p;
  Index tile_rows;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index tile, Scratch& scratch) const {
    const Index row = tile % tile_rows * Scratch::size;
    const Index column = tile / tile_rows * Scratch::size;
    const Index k = p.alpha == 0 ? 0 : p.a.extent[1];  // As in the BLAS, a and b are not read then.
    const auto c = block(p.c, row, column, Scratch::size, Scratch::size);
    const auto rows = [&](const Strided<const In, 2>& operand, Index first) {
      return k == 0 ? Strided<const In, 2>{} : block(operand, first, 0, Scratch::size, k);
    };
    team::tile_product(
        member, rows(p.a, row), rows(transposed(p.b), column), c, scratch,
        [&](int i, int j, Acc sum) { detail::store_scaled(c(i, j), sum, p.alpha, p.beta); });
  }
};

struct Gemm {
  static constexpr const char* name = "kiln::portable::gemm";

  template <class Exec, class In, class Out>
  static void run(const Exec& exec, const GemmProblem<In, Out>& p, const Options& options) {
    using Task = GemmTile<In, Out>;
    const Index tile_rows = detail::ceil_div(p.c.extent[0], Task::Scratch::size);
    const Index tile_columns = detail::ceil_div(p.c.extent[1], Task::Scratch::size);
    for_each_task("kiln::gemm::tiles", exec, options, tile_rows * tile_columns, Task{p, tile_rows});
  }
};

}  // namespace kiln::portable
