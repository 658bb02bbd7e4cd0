#pragma once

// The facts about a problem that plans go by, whatever its element types.

#include <kiln/base/problems.hpp>

namespace kiln::cuda {

using detail::is_batch_fastest;

struct CholeskyShape {
  Index batch = 0;
  Index n = 0;
  int element_bytes = sizeof(float);
  Accuracy accuracy = Accuracy::full;
  bool batch_fastest = false;  ///< The input or the output.
  bool irregular = false;      ///< Mixed, with n the largest order, or skipping some matrices.
  int parts = 1;               ///< 2 for complex numbers.
};

template <class T>
CholeskyShape shape_of(const CholeskyProblem<T>& p) {
  // Copies of an irregular batch would include the matrices that it skips.
  const bool irregular = detail::is_irregular(p);
  return {p.mixed ? p.mixed.count : p.a.extent[0],
          p.mixed ? p.mixed.largest : p.a.extent[1],
          sizeof(T),
          p.accuracy,
          !irregular && (is_batch_fastest(p.a) || is_batch_fastest(p.l)),
          irregular,
          detail::Scalar<T>::parts};
}

/// How a call uses scratch memory, which is never more than its input plus 64 MiB.
struct CholeskyPlan {
  Index group = 0;  ///< Matrices that are factored together. Groups run one after another.
  Index scratch_bytes = 0;
  Index copy_entries = 0;  ///< Of each matrix's contiguous copy, which comes first; 0 for none.
  Index copy_pitch = 0;
  bool packed = false;  ///< Whether the copies hold only the tiles of the triangle.
};

struct SolveShape {
  Index batch = 0;
  Index n = 0;  ///< The largest order.
  Index columns = 0;
  int element_bytes = sizeof(float);
  Sweeps sweeps = Sweeps::both;
};

template <class T>
SolveShape shape_of(const CholeskySolveProblem<T>& p) {
  return {detail::batch_of(p), detail::largest_of(p), p.b.extent[2], sizeof(T), p.sweeps};
}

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

struct GemvShape {
  Index batch = 0, m = 0, k = 0;
  /// In bytes, of every row of a and x. It is 0 if a row is not contiguous, or if an unquantised x
  /// is not aligned to 16 bytes.
  int value_alignment = 0;
  int scale_alignment = 0;  ///< The same; 0 too if a's scales are tiled and not aligned to 16.
  bool float_vector = false;
  bool bfloat16_vector = false;
};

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
  const int scales = scale_alignment(a);
  return {a.batch(), a.rows(), a.blocks() * nvfp4_block, row_alignment(a.values),
          a.is_tiled() && scales < 16 ? 0 : scales};
}

template <class Out>
GemvShape shape_of(const GemvProblem<Out>& p) {
  GemvShape shape = gemv_shape(detail::matrix_of(p), p.y);
  shape.value_alignment = std::min(shape.value_alignment, row_alignment(p.x_values));
  shape.scale_alignment = std::min(shape.scale_alignment, scale_alignment(detail::vector_of(p)));
  return shape;
}

template <class In, class Out>
GemvShape shape_of(const WeightGemvProblem<In, Out>& p) {
  GemvShape shape = gemv_shape(p.a, p.y);
  const int x_alignment = row_alignment(p.x);
  shape.value_alignment = x_alignment < 16 ? 0 : std::min(shape.value_alignment, x_alignment);
  shape.float_vector = std::is_same_v<In, float>;
  shape.bfloat16_vector = std::is_same_v<In, bfloat16>;
  return shape;
}

}  // namespace kiln::cuda
