#pragma once

namespace kiln::team {

/// `sum` and `scan` take up to `chunk_size` elements, as `chunk_lanes` shares of `chunk_depth`.
inline constexpr int chunk_lanes = 128;
inline constexpr int chunk_depth = 16;
inline constexpr int chunk_size = chunk_lanes * chunk_depth;

}  // namespace kiln::team
