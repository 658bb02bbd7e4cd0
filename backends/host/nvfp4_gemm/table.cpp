// A task is a tile of y, which it takes through the whole of k.

#include "gemm/plan.hpp"
#include "nvfp4_gemm/microkernels.hpp"

namespace kiln::host {
namespace {

using detail::ceil_div;

// Packed activations of this size stay in a core's second-level cache.
constexpr Index most_strips_bytes = Index{256} << 10;

struct Tiles {
  Nvfp4Tile largest;
  ThreadPlan thread_plan;
};

// GEMM's tiles, with as many slices at a time as the budget leaves room for.
Tiles tiles_for(Index threads, Index tokens, Index rows, Index k) {
  const Index budget = (tokens + rows) * k / 2;
  const Tiling tiling = best_tiling<half, float>(threads, 1, tokens, rows, budget);
  const Index teams = tiling.thread_plan.teams;
  const Index room = std::max(ThreadPlan::stack_bytes, budget / teams - 2 * Index{line_bytes});
  Nvfp4Tile tile{0, 0, tiling.rows, tiling.columns, 0, tokens <= thin_rows};
  // A thin tile of this width has room for two slices even on the stack.
  if (tile.is_thin && room < 2 * ThreadPlan::stack_bytes)
    tile.rows = std::min(tile.rows, thin_columns);
  const Index fitting =
      std::min(most_strips_bytes, room - tile.work_bytes()) / strips_work_bytes<float>(tile.tokens);
  tile.slices =
      static_cast<int>(tile.is_thin ? std::min(fitting / 2, ceil_div(k, 2 * product_depth)) * 2
                                    : std::clamp<Index>(fitting, 1, ceil_div(k, slice_depth(k))));
  return {tile, {teams, round_up(tile.work_bytes(), line_bytes)}};
}

Plan plan(Any<ops::Nvfp4Gemm> problem, const Device& device) {
  return problem.visit([&](const auto& p) {
    if (p.y.size() == 0 || p.adds_nothing()) return Plan::accept().only_if(false);
    const Tiles tiles = tiles_for(device.threads, p.tokens(), p.rows(), p.k());
    return Plan::accept(tiles.thread_plan.borrowed_bytes(), tiles);
  });
}

void launch(Any<ops::Nvfp4Gemm> problem, const Plan& plan, const Queue& queue) {
  const auto& products = get<Nvfp4Microkernels>(built_for<Nvfp4GemmFamily>(queue.device.simd));
  const auto tiles = plan.parameters<Tiles>();
  problem.visit([&](const auto& p) {
    const Index down = ceil_div(p.tokens(), tiles.largest.tokens);
    const auto multiply = [=, &products](Index task, void* work) {
      Nvfp4Tile tile = tiles.largest;
      tile.token = task % down * tile.tokens;
      tile.row = task / down * tile.rows;
      tile.tokens = std::min(tile.tokens, p.tokens() - tile.token);
      tile.rows = std::min(tile.rows, p.rows() - tile.row);
      products.multiply_tile(p, tile, work);
    };
    Launcher(queue, tiles.thread_plan)
        .for_each_chunked("kiln::gemm::nvfp4_tiles", down * ceil_div(p.rows(), tiles.largest.rows),
                          multiply);
  });
}

}  // namespace

template <>
Table<ops::Nvfp4Gemm> table<ops::Nvfp4Gemm>() {
  return one_row<ops::Nvfp4Gemm, plan, launch>();
}

}  // namespace kiln::host
