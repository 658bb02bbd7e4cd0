#pragma once

// What the conversions to and from NVFP4 share.

#include <kiln/base/nvfp4_codes.hpp>
#include <kiln/dispatch/teams.hpp>
#include <kiln/team/for_each.hpp>

namespace kiln::portable {

// Cuts a batch of matrices into tiles of sixteen rows by sixteen blocks.
struct BlockTiles {
  static constexpr int side = 16;
  struct Corner {
    Index member, row, block;
  };

  Index batch, rows, blocks;

  Index count() const {
    return batch * detail::ceil_div(rows, side) * detail::ceil_div(blocks, side);
  }

  KOKKOS_INLINE_FUNCTION Corner operator()(Index tile) const {
    const Index across = detail::ceil_div(blocks, side);
    const Index down = detail::ceil_div(rows, side);
    return {tile / across / down, tile / across % down * side, tile % across * side};
  }
};

}  // namespace kiln::portable
