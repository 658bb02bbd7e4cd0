#pragma once

// Finds the global scales for `quantize`, in place in their own array.

#include <kiln/ops/quantize/block_tiles.hpp>

namespace kiln::portable {

// Raises each scale to what a tile needs. The order of the tiles does not matter to a maximum.
template <class In>
struct RaiseScales {
  static constexpr int side = BlockTiles::side;
  static constexpr int width = side * side;
  struct Scratch {
    double largest[side][side];
  };

  GlobalScaleProblem<In> p;
  BlockTiles tiles;

  KOKKOS_INLINE_FUNCTION double largest_in_lane(const Strided<const In, 2>& x, int row,
                                                int lane) const {
    double largest = 0;
    for (int column = lane; row < x.extent[0] && column < x.extent[1]; column += side) {
      const double size = detail::ieee::magnitude(detail::convert<double>(x(row, column)));
      if (detail::ieee::is_finite(size) && size > largest) largest = size;
    }
    return largest;
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index tile, Scratch& scratch) const {
    const BlockTiles::Corner at = tiles(tile);
    const auto x = block(slice(p.x, at.member), at.row, at.block * nvfp4_block, side,
                         Index{side} * nvfp4_block);
    team::for_each_in_tile<side, side>(
        member, x, [&](int i, int j) { scratch.largest[i][j] = largest_in_lane(x, i, j); });
    const int sharing = p.scale.extent[1] == 1 ? side : 1;
    team::for_each(member, side / sharing, [&](int first) {
      double largest = 0;
      for (int i = first; i < first + sharing; ++i) {
        for (const double size : scratch.largest[i]) largest = size > largest ? size : largest;
      }
      if (largest == 0) return;
      Kokkos::atomic_fetch_max(&p.scale_of(at.member, at.row + first),
                               detail::global_scale_for(largest));
    });
  }
};

// Sets every scale to 0 beforehand, or those that are still 0 to 1 afterwards.
struct SettleScales {
  using Scratch = NoScratch;
  static constexpr int width = 256;

  Strided<float, 2> scale;
  bool clears;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task,
                                         Scratch& /*scratch*/) const {
    const Index first = task * width;
    const auto count = static_cast<int>(detail::smaller(width, scale.size() - first));
    team::for_each(member, count, [&](int i) {
      float& value = scale((first + i) / scale.extent[1], (first + i) % scale.extent[1]);
      if (clears || value == 0) value = clears ? 0.0F : 1.0F;
    });
  }
};

template <>
struct Teams<ops::FindGlobalScale> : NeedsNoWorkspace {
  template <class Exec, class In>
  static void run(const Exec& exec, const GlobalScaleProblem<In>& p, const Options& options) {
    const auto settle = [&](bool clears) {
      for_each_task("kiln::find_global_scale::settle", exec, options,
                    detail::ceil_div(p.scale.size(), SettleScales::width),
                    SettleScales{p.scale, clears});
    };
    const BlockTiles tiles{p.x.extent[0], p.x.extent[1],
                           detail::ceil_div(p.x.extent[2], nvfp4_block)};
    settle(true);
    for_each_task("kiln::find_global_scale::tiles", exec, options, tiles.count(),
                  RaiseScales<In>{p, tiles});
    settle(false);
  }
};

}  // namespace kiln::portable
