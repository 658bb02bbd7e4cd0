#pragma once

// The model of cvt.rn.f16x2.e2m1x2: a byte's low four bits become the low half.

#include "model/rules.cuh"

namespace kiln::cuda::ptx {

__forceinline__ __device__ void widen_e2m1(std::uint32_t (&pair)[4], std::uint32_t codes) {
  if (model::planted(model::Fault::wrong_conversion)) codes ^= 1;
  // The high bytes of 0, 0.5, 1, 1.5 and of 2, 3, 4, 6. Their low bytes are zero.
  constexpr std::uint32_t small = 0x3E3C3800;
  constexpr std::uint32_t large = 0x46444240;
#pragma unroll
  for (int i = 0; i < 4; ++i, codes >>= 8) {
    pair[i] = __byte_perm(small, large, (codes & 0x07) << 4 | (codes & 0x70) << 8) |
              (codes & 0x08) << 12 | (codes & 0x80) << 24;
  }
}

}  // namespace kiln::cuda::ptx
