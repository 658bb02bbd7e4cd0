#include "syrk/microkernels.hpp"

// From here on, code is compiled for the instruction set.
#include "simd/begin.hpp"
// These use its vectors.
#include "blocks/update.hpp"
#include "syrk/diagonal.hpp"

namespace kiln::host {
namespace {

// Calls `visit(i, j)` where j ≤ i + lead, in blocks that keep both a tile and its mirror image
// cached.
template <class T, class Visit>
KILN_INLINE void for_each_lower(const Strided<T, 2>& c, Index lead, const Visit& visit) {
  constexpr Index side = 8;
  for (Index first = 0; first < c.extent[1]; first += side) {
    for (Index i = std::max<Index>(0, first - lead); i < c.extent[0]; ++i) {
      const Index end = std::min({first + side, c.extent[1], i + lead + 1});
      for (Index j = first; j < end; ++j) visit(i, j);
    }
  }
}

template <class T>
struct RankK final : RankKMicrokernels<T> {
  void multiply(const RankKForm<T>& p, Index matrix, const Tile& tile, void* work,
                const Operands& next) const override {
    const Strided<T, 2> whole = p.result(matrix);
    if (tile.row >= whole.extent[0]) return;
    const auto c = block(whole, tile.row, tile.column, tile.rows, tile.columns);
    const auto a =
        block(p.operand(matrix), 0, p.triangular ? tile.row : 0, whole.extent[0], p.depth());
    const Index lead = tile.row - tile.column;
    if (p.beta != 1 && (p.beta != 0 || a.extent[1] == 0))
      for_each_lower(c, lead,
                     [&](Index i, Index j) { c(i, j) = p.beta == 0 ? 0 : p.beta * c(i, j); });
    if (a.extent[1] == 0) return;
    const Update<T> update{
        p.alpha, segment(a, tile.row, tile.rows),   segment(a, tile.column, c.extent[1]),
        lead,    p.beta == 0 ? Strided<T, 2>{} : c, c};
    // The inverse's rule asks for blocked sums, as that of a middling depth does.
    with_summation(p.triangular ? 4 * product_depth : p.a.extent[2], [&](auto summation) {
      if (lead > 0) return add_product<decltype(summation)::value>(update, work);
      DiagonalTile<T>(update, p.triangular, work).template add<decltype(summation)::value>(next);
    });
    if (!p.triangular) return;
    const auto mirror = block(transposed(whole), tile.row, tile.column, tile.rows, tile.columns);
    for_each_lower(c, lead - 1, [c, mirror](Index i, Index j) { mirror(i, j) = c(i, j); });
  }
};

constexpr RankKFamily family{&object<RankK<float>>, &object<RankK<double>>};

}  // namespace

KILN_TARGET_END

template <>
const RankKFamily& built_for<RankKFamily, instruction_set>() {
  return family;
}

}  // namespace kiln::host
