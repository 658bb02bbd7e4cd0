#pragma once

#include <array>
#include <string_view>

namespace kiln::cuda::sm90 {

inline constexpr int gemm_tile_k = 64;  // One 128-byte swizzled row.

struct GemmConfig {
  std::string_view name;
  int tile_m;
  int tile_n;
  int stages;  // Enough to fill shared memory, so that as many bytes as possible are in flight.
};

// A choice's variant is an index into this.
inline constexpr std::array<GemmConfig, 6> gemm_configs{{
    {"kiln::cuda::sm90::gemm_128x256", 128, 256, 4},
    {"kiln::cuda::sm90::gemm_128x224", 128, 224, 5},
    {"kiln::cuda::sm90::gemm_128x128", 128, 128, 7},
    {"kiln::cuda::sm90::gemm_64x224", 64, 224, 6},
    {"kiln::cuda::sm90::gemm_64x64", 64, 64, 14},
    {"kiln::cuda::sm90::gemm_64x32", 64, 32, 18},
}};

}  // namespace kiln::cuda::sm90
