#pragma once

// The kernels behind one GEMM call.

#include "gemm/plan.hpp"

namespace kiln::cuda {

// Copies a 16-bit matrix of any layout to one whose rows are contiguous.
cudaError_t pack_rows(const Strided<const std::uint16_t, 2>& from,
                      const Strided<std::uint16_t, 2>& to, cudaStream_t stream);

// c = alpha·Σ parts + beta·c, in the order of the parts. They follow each other, each contiguous
// and row-major.
template <class Out>
cudaError_t add_parts(const float* parts, int count, const Strided<Out, 2>& c, float alpha,
                      float beta, cudaStream_t stream);

// TMA must take both operands. With several splits, their products follow each other from `c` on,
// `c.size()` elements apart.
namespace sm90 {
template <class In, class Out>
cudaError_t multiply_tiles(const GemmProblem<In, Out>& p, const Tiling& tiling, const Queue& queue);
}
namespace sm100 {
template <class In, class Out>
cudaError_t multiply_tiles(const GemmProblem<In, Out>& p, const Tiling& tiling, const Queue& queue);
}

}  // namespace kiln::cuda

#define KILN_FOR_EACH_PRODUCT(apply) \
  apply(half, half) apply(half, float) apply(bfloat16, bfloat16) apply(bfloat16, float)
