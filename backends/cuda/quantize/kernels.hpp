#pragma once

#include "runtime/table.hpp"

namespace kiln::cuda::quantize {

// A warp of the search for a global scale reads this much of a row.
inline constexpr int searched_bytes = 4096;

// Both take contiguous rows of half, bfloat16 or float that are aligned to 16 bytes.
Launcher<ops::Quantize> launch_blocks;
Launcher<ops::FindGlobalScale> launch_search;

}  // namespace kiln::cuda::quantize
