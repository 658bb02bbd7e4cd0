#pragma once

#include <cstdint>

namespace kiln::cuda::ptx {

// Eight e2m1 codes as four pairs of halves, in order (sm_100a and sm_120f).
inline __device__ void widen_e2m1(std::uint32_t (&pair)[4], std::uint32_t codes) {
  asm("{ .reg .b8 b0, b1, b2, b3; mov.b32 {b0, b1, b2, b3}, %4;\n"
      "cvt.rn.f16x2.e2m1x2 %0, b0; cvt.rn.f16x2.e2m1x2 %1, b1;\n"
      "cvt.rn.f16x2.e2m1x2 %2, b2; cvt.rn.f16x2.e2m1x2 %3, b3; }"
      : "=r"(pair[0]), "=r"(pair[1]), "=r"(pair[2]), "=r"(pair[3])
      : "r"(codes));
}

}  // namespace kiln::cuda::ptx
