#pragma once

#include <kiln/base/pack.hpp>
#include <kiln/base/types.hpp>

namespace kiln::detail {

// Cuts `Rows` by `Depth` elements into quads of four along k, and those into `Shares` equal shares.
template <int Rows, int Depth, int Shares>
struct SliceQuads {
  static constexpr int across = Depth / 4;
  static constexpr int quads = Rows * across;
  static constexpr int each = (quads + Shares - 1) / Shares;

  bool along_k;  // Whether neighbouring shares move along k, as they should if its stride is
                 // smaller.

  // Calls `body(number in the share, row, column)`.
  template <class Body>
  KILN_FUNCTION void for_each(unsigned share, const Body& body) const {
    const auto row = static_cast<int>(along_k ? share / across : share % Rows);
    const auto quad = static_cast<int>(along_k ? share % across : share / Rows);
    if (quads < Shares && share >= quads) return;
    KILN_UNROLL
    for (int i = 0; i < each; ++i) {
      body(i, along_k ? row + i * (Shares / across) : row,
           4 * (along_k ? quad : quad + i * (Shares / Rows)));
    }
  }

  // Stores `element(number in the share, place in the quad)`. The columns are reversed, so that a
  // product adds the first one last. A loop that descended instead would be vectorised wrongly by
  // GCC 12.2 at -O3.
  template <int Pitch, class Acc, class Element>
  KILN_FUNCTION void put(unsigned share, Acc* to, const Element& element) const {
    for_each(share, [&](int i, int row, int column) {
      Pack<Acc, 4>::of([&](int j) {
        return element(i, 3 - j);
      }).store(to + row * Pitch + Depth - 4 - column);
    });
  }
};

// Copies such a slice of an operand to team scratch. A share is fetched into registers and put
// later, so that a product can run in between.
template <class In, int Rows, int Depth, int Shares>
class SliceCopy {
  using Quad = Pack<In, 4>;
  using Quads = SliceQuads<Rows, Depth, Shares>;

 public:
  struct Share {
    Quad quad[Quads::each];
  };

  KILN_FUNCTION explicit SliceCopy(const Strided<const In, 2>& from)
      : from_(from),
        quads_{from.stride[1] <= from.stride[0]},
        aligned_(from.stride[1] == 1 && Quad::is_aligned(from.data, from.stride[0])) {}

  // From column k on. Columns past the end are zeros, and rows past the end repeat the last one.
  KILN_FUNCTION Share fetch(unsigned share, Index k) const {
    Share held{};
    const Index left = from_.extent[1] - k;
    const auto last = static_cast<int>(from_.extent[0]) - 1;
    if (aligned_ && left >= Depth) {
      quads_.for_each(share, [&](int i, int row, int column) {
        held.quad[i] =
            Quad::load(from_.data + (row < last ? row : last) * from_.stride[0] + k + column);
      });
    } else {
      quads_.for_each(share, [&](int i, int row, int column) {
        held.quad[i] = Quad::of([&](int j) {
          return column + j < left ? from_(row < last ? row : last, k + column + j) : In{};
        });
      });
    }
    return held;
  }

  template <int Pitch, class Acc>
  KILN_FUNCTION void put(unsigned share, const Share& held, Acc* to) const {
    quads_.template put<Pitch>(share, to,
                               [&](int i, int j) { return convert<Acc>(held.quad[i][j]); });
  }

 private:
  Strided<const In, 2> from_;
  Quads quads_;
  bool aligned_;
};

}  // namespace kiln::detail
