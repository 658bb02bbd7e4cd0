#pragma once

// Kiln's own contiguous copies of batch-fastest matrices, in scratch memory. Those of large
// matrices are packed: only the tiles of the triangle are there, one after another. Their strides
// then hold within a tile only.

#include <kiln/cuda/shapes.hpp>

#include "blocks/sizes.hpp"

namespace kiln::cuda {

// Which of a problem's matrices are Kiln's own copies of batch-fastest ones.
struct Copied {
  bool a = false;
  bool l = false;
  bool packed = false;
};

// Matrices whose lines start on cache lines, in scratch memory.
template <class T>
struct Copies {
  Strided<T, 3> matrices;
  bool packed;
};

// Their lines run along the slowest index of the caller's matrices. The same entry of neighbouring
// lines is then one long run in a batch-fastest layout, however small the batch.
template <class T>
Copies<T> copies_at(void* memory, const CholeskyPlan& plan, const CholeskyProblem<T>& given) {
  const Strided<const T, 3> like = is_batch_fastest(given.l) ? given.l : given.a;
  const Strided<T, 3> copies{static_cast<T*>(memory),
                             {like.extent[0], like.extent[1], like.extent[2]},
                             {plan.copy_entries, plan.copy_pitch, 1}};
  return {like.stride[1] < like.stride[2] ? copies : transposed(copies), plan.packed};
}

// Cut to the matrix. Packed matrices and their transposes have the same tiles in the same places.
template <class U>
KILN_FUNCTION Strided<U, 2> tile_at(const Strided<U, 2>& whole, bool packed, int row, int column) {
  Strided<U, 2> tile = block(whole, Index{row} * tile_order<U>, Index{column} * tile_order<U>,
                             tile_order<U>, tile_order<U>);
  const Index before = row < column ? triangle_number(column) + row : triangle_number(row) + column;
  if (packed) tile.data = whole.data + before * tile_entries;
  return tile;
}

}  // namespace kiln::cuda
