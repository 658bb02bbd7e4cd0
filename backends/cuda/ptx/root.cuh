#pragma once

namespace kiln::cuda::ptx {

// 1/√x to about 20 bits, in one instruction. A subnormal x counts as 0.
inline __device__ float estimate_inverse_root(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

inline __device__ double estimate_inverse_root(double x) {
  asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}

// 1/x, to an ulp for a float and to about 20 bits for a double. A subnormal x counts as 0.
inline __device__ float estimate_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

inline __device__ double estimate_reciprocal(double x) {
  asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}

}  // namespace kiln::cuda::ptx
