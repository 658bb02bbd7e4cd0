#pragma once

#include <kiln/cuda/runtime.hpp>

namespace kiln::cuda {

struct GemvShape {
  Index batch = 0, m = 0, k = 0;
  int value_alignment = 0;  ///< In bytes, of every row of a and x; 0 if a row is not contiguous.
  int scale_alignment = 0;
};

/// The variant is the number of 16-value blocks that a thread loads at once.
Choice select_gemv(const GemvShape& shape, const Device& device);

template <int Rank>
int row_alignment(const Strided<const std::uint8_t, Rank>& bytes) {
  if (bytes.extent[Rank - 1] > 1 && bytes.stride[Rank - 1] != 1) return 0;
  auto offsets = reinterpret_cast<std::uintptr_t>(bytes.data) | 256;
  for (int axis = 0; axis < Rank - 1; ++axis) {
    if (bytes.extent[axis] > 1) offsets |= static_cast<std::uintptr_t>(bytes.stride[axis]);
  }
  return static_cast<int>(offsets & (~offsets + 1));
}

template <class Out>
Choice choose(const GemvProblem<Out>& p, const Device& device) {
  static_assert(detail::is_16_bit<Out> || std::is_same_v<Out, float>,
                "kiln::cuda: gemv writes half, bfloat16 or float");
  return select_gemv({p.y.extent[0], p.y.extent[1], 2 * p.x_values.extent[1],
                      std::min(row_alignment(p.a_values), row_alignment(p.x_values)),
                      std::min(row_alignment(p.a_scales), row_alignment(p.x_scales))},
                     device);
}

template <class Out>
cudaError_t enqueue(const GemvProblem<Out>& problem, const Choice& choice, const Queue& queue);

}  // namespace kiln::cuda
