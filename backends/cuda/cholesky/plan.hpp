#pragma once

// How a factorisation is cut into groups of matrices, so that its scratch memory is never more than
// its input plus 64 MiB.

#include <kiln/cuda/shapes.hpp>

namespace kiln::cuda {

// What a kernel needs of scratch memory.
enum class Scratch {
  none,
  copies,      // Contiguous ones of batch-fastest matrices.
  tiles,       // Those, and a TileScratch.
  fast_tiles,  // The same, with packed tiles of fp16 if the matrices are float.
};

// For a batch that is not mixed.
CholeskyPlan plan_groups(const CholeskyShape& shape, Scratch scratch);

struct MixedGroup {
  MixedOrders mixed;
  Index scratch_bytes;
};

// The group of a mixed batch that starts at member `first`.
MixedGroup plan_group(const CholeskyShape& shape, const MixedOrders& mixed, Index first,
                      Scratch scratch);

}  // namespace kiln::cuda
