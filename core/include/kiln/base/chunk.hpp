#pragma once

#include <algorithm>
#include <kiln/base/strided.hpp>

namespace kiln::team {

/// `sum` and `scan` take up to `chunk_size` elements, as `chunk_lanes` shares of `chunk_depth`.
inline constexpr int chunk_lanes = 128;
inline constexpr int chunk_depth = 16;
inline constexpr int chunk_size = chunk_lanes * chunk_depth;

// An empty vector still has one chunk, which writes the result.
inline Index chunk_count(Index n) { return std::max<Index>(1, detail::ceil_div(n, chunk_size)); }

}  // namespace kiln::team
