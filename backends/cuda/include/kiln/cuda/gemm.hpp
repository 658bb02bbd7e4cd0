#pragma once

#include <kiln/cuda/runtime.hpp>

namespace kiln::cuda {

/// How a (rows, k) operand lies in memory.
struct GemmOperand {
  Index row_bytes = 0;
  Index k_stride = 1;
  std::uintptr_t address = 0;
};

struct GemmShape {
  Index m = 0, n = 0, k = 0;  ///< k is 0 if alpha is.
  int input_bytes = 2;
  GemmOperand a, b;
};

Choice select_gemm(const GemmShape& shape, const Device& device);

template <class T>
GemmOperand gemm_operand(const Strided<T, 2>& rows) {
  // A lone row has no pitch of its own, so it is given one that TMA takes.
  const Index pitch =
      rows.extent[0] == 1 ? detail::ceil_div(rows.extent[1], 8) * 8 : rows.stride[0];
  return {pitch * Index{sizeof(T)}, rows.stride[1], reinterpret_cast<std::uintptr_t>(rows.data)};
}

template <class In, class Out>
GemmShape gemm_shape(const GemmProblem<In, Out>& p) {
  return {p.c.extent[0], p.c.extent[1],     p.alpha == 0 ? 0 : p.a.extent[1],
          sizeof(In),    gemm_operand(p.a), gemm_operand(transposed(p.b))};
}

template <class In, class Out>
cudaError_t enqueue_gemm(const GemmProblem<In, Out>& problem, int variant, const Queue& queue);

namespace sm90 {
using cuda::enqueue_gemm;  // NOLINT(misc-unused-using-decls): applications may spell it so.
}

template <class In, class Out>
Choice choose(const GemmProblem<In, Out>& p, const Device& device) {
  static_assert(detail::multiplies_into<In, Out>,
                "kiln::cuda: gemm writes the type it reads, or float for half and bfloat16");
  return select_gemm(gemm_shape(p), device);
}

template <class In, class Out>
cudaError_t enqueue(const GemmProblem<In, Out>& p, const Choice& choice, const Queue& queue) {
  if constexpr (detail::is_16_bit<In>) {
    return enqueue_gemm(p, choice.variant, queue);
  } else {
    return cudaErrorNotSupported;
  }
}

}  // namespace kiln::cuda
