#pragma once

// A tile is cut into 16 by 16 patches, whose sums stay in registers for the whole of k. Slices of
// the operands pass through team scratch, and the next is on its way while one is multiplied.

#include <kiln/base/ieee.hpp>
#include <kiln/detail/space.hpp>
#include <kiln/team/for_each.hpp>
#include <kiln/team/slice_copy.hpp>

namespace kiln::team {

/// For tiles of up to `Rows` by `Columns`, each a power of two from 16 to 128. The default, and 128
/// by 64, stay within the 32 KiB of level-0 scratch that host backends have.
template <class Acc, int Rows = sizeof(Acc) == 4 ? 64 : 32, int Columns = Rows>
struct TileScratch {
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int size = detail::smaller(Rows, Columns);
  static constexpr int patches = 256;  ///< The threads that a tile keeps busy.
  static constexpr int depth = sizeof(Acc) == 4 && Rows + Columns <= 128 ? 32 : 16;
  // Padded, so that the packs of neighbouring rows fall in different banks.
  static constexpr int pitch = depth + 16 / sizeof(Acc);

  Acc memory[(Rows + Columns) * pitch + 16 / sizeof(Acc)];
};

}  // namespace kiln::team

namespace kiln::detail {

// Every sixteenth row and column of a tile.
template <class Acc, class Tile>
struct Patch {
  static constexpr int side = 16;
  static constexpr int rows = Tile::rows / side;
  static constexpr int columns = Tile::columns / side;
  // Products are added in runs of this many, and then the runs: the accuracy rule needs both
  // levels. Slices come last first, as base/summation.hpp explains.
  static constexpr int run = 16;

  int row, column;
  Acc sum[rows][columns];

  // Neighbours store along c's lines, and in pairs share what they read from scratch.
  KOKKOS_INLINE_FUNCTION void start(int index, bool row_major) {
    const int along = index / 2 % side;
    const int line = index % 2 + index / (2 * side) * 2;
    row = row_major ? line : along;
    column = row_major ? along : line;
    KILN_UNROLL
    for (int at = 0; at < rows * columns; ++at) sum[at / columns][at % columns] = 0;
  }

  KOKKOS_INLINE_FUNCTION void add_run(const Acc* a, const Acc* b) {
    constexpr int wide = 16 / sizeof(Acc);
    using Operand = Pack<Acc, wide>;
    Acc part[rows][columns] = {};
    KILN_UNROLL
    for (int k = 0; k < run; k += wide) {
      Operand right[columns];
      KILN_UNROLL
      for (int j = 0; j < columns; ++j)
        right[j] = Operand::load(b + (column + j * side) * Tile::pitch + k);
      KILN_UNROLL
      for (int i = 0; i < rows; ++i) {
        const Operand left = Operand::load(a + (row + i * side) * Tile::pitch + k);
        KILN_UNROLL
        for (int at = 0; at < wide * columns; ++at)
          part[i][at % columns] += left[at / columns] * right[at % columns][at / columns];
      }
      KILN_UNROLL
      for (int at = 0; at < rows * columns; ++at) KILN_AFRESH(part[at / columns][at % columns]);
    }
    KILN_UNROLL
    for (int at = 0; at < rows * columns; ++at) {
      Acc& total = sum[at / columns][at % columns];
      total = ieee::add(total, part[at / columns][at % columns]);
    }
  }

  // For its elements within the tile's m by n.
  template <class Read, class Write>
  KOKKOS_INLINE_FUNCTION void finish(int m, int n, const Read& read, const Write& write) const {
    const auto for_each = [&](const auto& body) {
      KILN_UNROLL
      for (int at = 0; at < rows * columns; ++at) {
        const int i = row + at / columns * side;
        const int j = column + at % columns * side;
        if (i < m && j < n) body(i, j, at);
      }
    };
    decltype(read(0, 0)) old[rows * columns] = {};
    for_each([&](int i, int j, int at) { old[at] = read(i, j); });
    for_each([&](int i, int j, int at) { write(i, j, sum[at / columns][at % columns], old[at]); });
  }
};

// `team::tile_product` for operands of `length` columns that `copy_a` and `copy_b` bring.
template <class Member, class CopyA, class CopyB, class Out, class Acc, int Rows, int Columns,
          class Read, class Write>
KOKKOS_FORCEINLINE_FUNCTION void multiply_slices(const Member& member, const CopyA& copy_a,
                                                 const CopyB& copy_b, Index length,
                                                 const Strided<Out, 2>& c,
                                                 team::TileScratch<Acc, Rows, Columns>& scratch,
                                                 const Read& read, const Write& write) {
  using Tile = team::TileScratch<Acc, Rows, Columns>;
  using Patch = detail::Patch<Acc, Tile>;
  constexpr int held = shares_held<typename Member::execution_space, Tile::patches>;
  const int rank = member.team_rank();
  const int threads = member.team_size();
  const auto m = static_cast<int>(c.extent[0]);
  const auto n = static_cast<int>(c.extent[1]);
  const Index end = ceil_div(length, Tile::depth) * Tile::depth;
  Acc* const slice_a = pack_aligned(scratch.memory);
  Acc* const slice_b = slice_a + Rows * Tile::pitch;

  // A team that cannot hold all the patches goes through k again for the rest.
  for (int first = 0; first < Tile::patches; first += held * threads) {
    Patch patches[held];
    const auto for_each_patch = [&](const auto& body) {
      for (int i = 0; i < held && first + rank + i * threads < Tile::patches; ++i)
        body(patches[i], first + rank + i * threads);
    };
    for_each_patch(
        [&](Patch& patch, int index) { patch.start(index, c.stride[1] <= c.stride[0]); });

    typename CopyA::Share next_a{};
    typename CopyB::Share next_b{};
    for (Index k = end; k >= 0; k -= Tile::depth) {
      if (k < end) {
        for (int share = rank; share < Tile::patches; share += threads) {
          if (share != rank) {
            next_a = copy_a.fetch(share, k);
            next_b = copy_b.fetch(share, k);
          }
          copy_a.template put<Tile::pitch>(share, next_a, slice_a);
          copy_b.template put<Tile::pitch>(share, next_b, slice_b);
        }
        member.team_barrier();
      }
      if (k > 0 && rank < Tile::patches) {
        next_a = copy_a.fetch(rank, k - Tile::depth);
        next_b = copy_b.fetch(rank, k - Tile::depth);
      }
      if (k == end) continue;
      for_each_patch([&](Patch& patch, int /*index*/) {
        if (patch.row >= m || patch.column >= n) return;
        for (int at = 0; at < Tile::depth; at += Patch::run)
          patch.add_run(slice_a + at, slice_b + at);
      });
      member.team_barrier();
    }

    // A thread's vector lanes have all done the same work.
    once_per_thread(member, [&] {
      for_each_patch([&](Patch& patch, int /*index*/) { patch.finish(m, n, read, write); });
    });
  }
  member.team_barrier();
}

}  // namespace kiln::detail

namespace kiln::team {

/// Forms a·bᵀ for a(m, k) and b(n, k), and for each element of the m by n tile c calls
/// `write(i, j, value, read(i, j))`. m and n fit the scratch; k is any length. A thread makes all
/// its calls of `read` first, so that their loads are in flight at once.
template <class Member, class In, class Out, class Acc, int Rows, int Columns, class Read,
          class Write>
KOKKOS_INLINE_FUNCTION void tile_product(const Member& member, const Strided<In, 2>& a,
                                         const Strided<In, 2>& b, const Strided<Out, 2>& c,
                                         TileScratch<Acc, Rows, Columns>& scratch, const Read& read,
                                         const Write& write) {
  using Tile = TileScratch<Acc, Rows, Columns>;
  using Element = std::remove_const_t<In>;
  detail::multiply_slices(member, detail::SliceCopy<Element, Rows, Tile::depth, Tile::patches>(a),
                          detail::SliceCopy<Element, Columns, Tile::depth, Tile::patches>(b),
                          a.size() == 0 || b.size() == 0 ? 0 : a.extent[1], c, scratch, read,
                          write);
}

/// The same with one call, `finish(i, j, value)`, for each element.
template <class Member, class In, class Out, class Acc, int Rows, int Columns, class Finish>
KOKKOS_INLINE_FUNCTION void tile_product(const Member& member, const Strided<In, 2>& a,
                                         const Strided<In, 2>& b, const Strided<Out, 2>& c,
                                         TileScratch<Acc, Rows, Columns>& scratch,
                                         const Finish& finish) {
  tile_product(
      member, a, b, c, scratch, [](int /*i*/, int /*j*/) { return 0; },
      [&](int i, int j, Acc value, int /*nothing*/) { finish(i, j, value); });
}

}  // namespace kiln::team
