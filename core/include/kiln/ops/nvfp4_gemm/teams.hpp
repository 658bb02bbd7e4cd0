#pragma once

// GEMM's tile product, with NVFP4 operands decoded on their way into team scratch.

#include <kiln/ops/gemv/teams.hpp>
#include <kiln/ops/nvfp4_gemm/problem.hpp>
#include <kiln/team/tile_choice.hpp>

namespace kiln::portable {

// As `detail::SliceCopy`, for the rows of an NVFP4 matrix from `first` on.
template <int Rows, int Depth, int Shares>
class DecodingCopy {
  using Quads = detail::SliceQuads<Rows, Depth, Shares>;

 public:
  struct Share {
    std::uint32_t codes[Quads::each];  // Of four values, and above them that of their scale.
  };

  KOKKOS_INLINE_FUNCTION DecodingCopy(const Quantized& from, Index first)
      : from_(from), first_(first), quads_{from.values.stride[2] <= from.values.stride[1]} {}

  KOKKOS_INLINE_FUNCTION Share fetch(unsigned share, Index k) const {
    Share held{};
    quads_.for_each(share, [&](int i, int row, int column) {
      const Index block = (k + column) / nvfp4_block;
      if (first_ + row >= from_.rows() || block >= from_.blocks()) return;
      const std::uint8_t* const bytes = &from_.values(0, first_ + row, (k + column) / 2);
      held.codes[i] = bytes[0] | bytes[from_.values.stride[2]] << 8 |
                      from_.scale_row(0, first_ + row)[block] << 16;
    });
    return held;
  }

  template <int Pitch>
  KOKKOS_INLINE_FUNCTION void put(unsigned share, const Share& held, float* to) const {
    quads_.template put<Pitch>(share, to, [&](int i, int j) {
      return static_cast<float>(detail::doubled_e2m1(held.codes[i] >> 4 * j)) *
             (0.5F * detail::decode_e4m3(held.codes[i] >> 16));
    });
  }

 private:
  const Quantized& from_;
  Index first_;
  Quads quads_;
};

template <class In, class Out, class Tile>
struct Nvfp4GemmTile {
  using Scratch = Tile;
  static constexpr int resident = resident_tiles;
  static constexpr int width = Tile::patches;

  Nvfp4GemmProblem<In, Out> p;

  KOKKOS_INLINE_FUNCTION auto copy_tokens(Index first) const {
    if constexpr (Nvfp4GemmProblem<In, Out>::quantized_x) {
      return DecodingCopy<Tile::rows, Tile::depth, Tile::patches>(p.x, first);
    } else {
      return detail::SliceCopy<In, Tile::rows, Tile::depth, Tile::patches>(
          segment(p.x, first, Tile::rows));
    }
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index task, Scratch& scratch) const {
    const Index down = detail::ceil_div(p.tokens(), Tile::rows);
    const Index token = task % down * Tile::rows;
    const Index row = task / down * Tile::columns;
    detail::multiply_slices(
        member, copy_tokens(token),
        DecodingCopy<Tile::columns, Tile::depth, Tile::patches>(p.w, row), p.k(),
        block(p.y, token, row, Tile::rows, Tile::columns), scratch,
        [](int /*i*/, int /*j*/) { return 0; },
        [&](int i, int j, float sum, int /*nothing*/) {
          detail::store_entry(p, token + i, row + j, sum);
        });
  }
};

// For a product that adds nothing.
template <class Out>
struct ScaleEntry {
  Strided<Out, 2> y;
  float beta;

  KOKKOS_INLINE_FUNCTION void operator()(Index at) const {
    detail::store_scaled(y(at / y.extent[1], at % y.extent[1]), 0.0F, 0.0F, beta);
  }
};

template <>
struct Teams<ops::Nvfp4Gemm> : NeedsNoWorkspace {
  template <class Exec, class In, class Out>
  static void run(const Exec& exec, const Nvfp4GemmProblem<In, Out>& p, const Options& options) {
    if (p.y.size() == 0) return;
    if (p.adds_nothing()) {
      return for_each_thread("kiln::gemm::scale", exec, options, p.y.size(),
                             ScaleEntry<Out>{p.y, p.beta});
    }
    // These would leave most of the shortest tile empty.
    if (p.tokens() <= 6 && p.alpha == 1 && p.beta == 0)
      return Teams<ops::Gemv>::run(exec, detail::as_gemv(p), options);
    const Index across = detail::ceil_div(p.rows(), tile_columns);
    const auto in_tiles = [&](auto kind) {
      using Tile = typename decltype(kind)::Scratch;
      for_each_task("kiln::gemm::nvfp4_tiles", exec, options,
                    detail::ceil_div(p.tokens(), Tile::rows) * across,
                    Nvfp4GemmTile<In, Out, Tile>{p});
    };
    p.tokens() <= 32 ? in_tiles(TileKind<float, 16>{}) : in_tiles(TileKind<float, 64>{});
  }
};

}  // namespace kiln::portable
