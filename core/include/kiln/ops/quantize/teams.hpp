#pragma once

// A team per tile. The arithmetic is in double, so every execution space writes the same codes.

#include <kiln/ops/quantize/block_tiles.hpp>

namespace kiln::portable {

template <class In>
struct QuantizeTile {
  using Scratch = NoScratch;
  static constexpr int side = BlockTiles::side;
  static constexpr int width = side * side;

  QuantizeProblem<In> p;
  BlockTiles tiles;  // With the padding of tiled scales.

  // Returns the code of the block's scale.
  KOKKOS_INLINE_FUNCTION unsigned encode(Index member, Index row, Index block) const {
    const auto x = [&](int i) {
      return detail::convert<double>(p.x(member, row, block * nvfp4_block + i));
    };
    const GlobalScale& global = p.q.scaling.global;
    double largest = 0;
    bool finite = global.is_usable(member, row);
    for (int i = 0; i < nvfp4_block; ++i) {
      const double size = detail::ieee::magnitude(x(i));
      finite = finite && detail::ieee::is_finite(size);
      largest = size > largest ? size : largest;
    }
    const unsigned code =
        detail::encode_e4m3(global.solve(largest, detail::largest_e2m1, member, row));
    const double scale = detail::decode_e4m3(code);
    const auto value = [&](int i) {
      return finite && code != 0 ? detail::encode_e2m1(global.solve(x(i), scale, member, row)) : 0;
    };
    for (int i = 0; i < nvfp4_block_bytes; ++i) {
      p.q.values(member, row, block * nvfp4_block_bytes + i) =
          static_cast<std::uint8_t>(value(2 * i) | value(2 * i + 1) << 4);
    }
    return finite ? code : detail::e4m3_nan;
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index tile,
                                         Scratch& /*scratch*/) const {
    const BlockTiles::Corner at = tiles(tile);
    team::for_each_in_tile<side, side>(member, slice(p.x, at.member), [&](int i, int j) {
      const Index row = at.row + i;
      const Index block = at.block + j;
      if (row >= tiles.rows || block >= tiles.blocks) return;
      const bool pads = row >= p.q.rows() || block >= p.q.blocks();
      p.q.scale_row(at.member, row)[block] =
          static_cast<std::uint8_t>(pads ? 0 : encode(at.member, row, block));
    });
  }
};

template <>
struct Teams<ops::Quantize> : NeedsNoWorkspace {
  template <class Exec, class In>
  static void run(const Exec& exec, const QuantizeProblem<In>& p, const Options& options) {
    if constexpr (std::is_same_v<Exec, Threads>) detail::check_global_scales(p.q);
    const BlockTiles tiles{p.q.batch(), detail::padded_rows(p.q), detail::padded_blocks(p.q)};
    for_each_task("kiln::quantize::tiles", exec, options, tiles.count(),
                  QuantizeTile<In>{p, tiles});
  }
};

template <class Out>
struct DequantizeTile {
  using Scratch = NoScratch;
  static constexpr int side = BlockTiles::side;
  static constexpr int width = side * side;

  DequantizeProblem<Out> p;
  BlockTiles tiles;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index tile,
                                         Scratch& /*scratch*/) const {
    const BlockTiles::Corner at = tiles(tile);
    const auto y = slice(p.y, at.member);
    team::for_each_in_tile<side, side * nvfp4_block_bytes>(member, y, [&](int i, int j) {
      const Index row = at.row + i;
      const Index block = at.block + j / nvfp4_block_bytes;
      if (row >= tiles.rows || block >= tiles.blocks) return;
      const Index byte = at.block * nvfp4_block_bytes + j;
      const unsigned codes = p.q.values(at.member, row, byte);
      const double scale = detail::decode_e4m3(p.q.scale_row(at.member, row)[block]);
      for (int nibble = 0; nibble < 2; ++nibble) {
        const double value =
            detail::ieee::multiply(detail::decode_e2m1(codes >> 4 * nibble), scale);
        y(row, 2 * byte + nibble) =
            detail::convert<Out>(p.q.scaling.global.apply(value, at.member, row));
      }
    });
  }
};

template <>
struct Teams<ops::Dequantize> : NeedsNoWorkspace {
  template <class Exec, class Out>
  static void run(const Exec& exec, const DequantizeProblem<Out>& p, const Options& options) {
    const BlockTiles tiles{p.q.batch(), p.q.rows(), p.q.blocks()};
    for_each_task("kiln::dequantize::tiles", exec, options, tiles.count(),
                  DequantizeTile<Out>{p, tiles});
  }
};

}  // namespace kiln::portable
