#pragma once

#include "runtime/microkernels.hpp"

namespace kiln::host {

using detail::RankKForm;

// For lines of n elements. Those that are a power of two apart fall in the same sets of a cache.
template <class T>
constexpr Index odd_pitch(Index n) {
  constexpr Index line = line_bytes / sizeof(T);
  return (detail::ceil_div(n, line) | 1) * line;
}

// For tiles of this side.
template <class T>
constexpr Index rank_k_work_bytes(Index side) {
  return odd_pitch<T>(side) * product_depth * Index{sizeof(T)};
}

// A tile of c.
struct Tile {
  Index row, column, rows, columns;
};

template <class T>
class RankKMicrokernels {
 public:
  // What lies on and below the diagonal of a tile of one of the form's matrices, and for a
  // triangular operand its mirror image. That operand must hold zeros below its diagonal. Takes
  // rank_k_work_bytes.
  virtual void multiply(const RankKForm<T>& p, Index matrix, const Tile& tile, void* work,
                        const Operands& next) const = 0;

 protected:
  ~RankKMicrokernels() = default;
};

using RankKFamily = Family<RankKMicrokernels<float>, RankKMicrokernels<double>>;

template <class T>
const RankKMicrokernels<T>& rank_k_microkernels(Simd simd) {
  return get<RankKMicrokernels<T>>(built_for<RankKFamily>(simd));
}

// The tile of a lower triangle with this number, counting row by row.
inline Tile tile_numbered(Index number, Index side) {
  Index row = 0;
  for (; number > row; number -= ++row) {
  }
  return {row * side, number * side, side, side};
}

inline Index tiles_in_triangle(Index n, Index side) {
  const Index down = detail::ceil_div(n, side);
  return down * (down + 1) / 2;
}

}  // namespace kiln::host
