#pragma once

#include <kiln/cuda/runtime.hpp>

namespace kiln::cuda {

struct GemvShape {
  Index batch = 0, m = 0, k = 0;
  /// In bytes, of every row of a and x. It is 0 if a row is not contiguous, or if an unquantised x
  /// is not aligned to 16 bytes.
  int value_alignment = 0;
  int scale_alignment = 0;  ///< The same; 0 too if a's scales are tiled and not aligned to 16.
  bool float_vector = false;
  bool bfloat16_vector = false;
};

/// The variant is the number of 16-value blocks that a thread loads at once, plus 8 on Blackwell.
Choice select_gemv(const GemvShape& shape, const Device& device);

template <int Rank, class T>
int row_alignment(const Strided<T, Rank>& array) {
  if (array.extent[Rank - 1] > 1 && array.stride[Rank - 1] != 1) return 0;
  auto offsets = reinterpret_cast<std::uintptr_t>(array.data) | 256;
  for (int axis = 0; axis < Rank - 1; ++axis) {
    if (array.extent[axis] > 1)
      offsets |= static_cast<std::uintptr_t>(array.stride[axis]) * sizeof(T);
  }
  return static_cast<int>(offsets & (~offsets + 1));
}

inline int scale_alignment(const Nvfp4Array<const std::uint8_t>& q) {
  Strided<const std::uint8_t, 3> scales = q.scales;
  if (q.is_tiled()) {
    scales.extent[2] *= scales.extent[1];
    scales.extent[1] = 1;
  }
  return row_alignment(scales);
}

// Of the matrix alone.
template <class Out>
GemvShape gemv_shape(const Nvfp4Array<const std::uint8_t>& a, const Strided<Out, 2>& /*y*/) {
  static_assert(detail::is_gemv_number<Out>, "kiln::cuda: gemv writes half, bfloat16 or float");
  const int scales = scale_alignment(a);
  return {a.batch(), a.rows(), a.blocks() * nvfp4_block, row_alignment(a.values),
          a.is_tiled() && scales < 16 ? 0 : scales};
}

template <class Out>
Choice choose(const GemvProblem<Out>& p, const Device& device) {
  GemvShape shape = gemv_shape(detail::matrix_of(p), p.y);
  shape.value_alignment = std::min(shape.value_alignment, row_alignment(p.x_values));
  shape.scale_alignment = std::min(shape.scale_alignment, scale_alignment(detail::vector_of(p)));
  return select_gemv(shape, device);
}

template <class In, class Out>
Choice choose(const WeightGemvProblem<In, Out>& p, const Device& device) {
  static_assert(detail::is_gemv_number<In>,
                "kiln::cuda: gemv reads a vector of NVFP4, half, bfloat16 or float");
  GemvShape shape = gemv_shape(p.a, p.y);
  const int x_alignment = row_alignment(p.x);
  shape.value_alignment = x_alignment < 16 ? 0 : std::min(shape.value_alignment, x_alignment);
  shape.float_vector = std::is_same_v<In, float>;
  shape.bfloat16_vector = std::is_same_v<In, bfloat16>;
  return select_gemv(shape, device);
}

template <class Out>
cudaError_t enqueue(const GemvProblem<Out>& problem, const Choice& choice, const Queue& queue);

template <class In, class Out>
cudaError_t enqueue(const WeightGemvProblem<In, Out>& problem, const Choice& choice,
                    const Queue& queue);

}  // namespace kiln::cuda
