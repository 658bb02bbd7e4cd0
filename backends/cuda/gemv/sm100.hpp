#pragma once

#include <kiln/cuda/gemv.hpp>

namespace kiln::cuda::sm100 {

// A variant is this plus the number of blocks that a thread loads at once: 1, 2 or 4.
inline constexpr int gemv_variants = 8;

// For an NVFP4 or a half vector.
template <class Problem>
cudaError_t enqueue_gemv(const Problem& problem, int blocks, const Queue& queue);

}  // namespace kiln::cuda::sm100
