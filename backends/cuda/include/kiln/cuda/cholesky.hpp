#pragma once

#include <kiln/cuda/runtime.hpp>

namespace kiln::cuda {

/// Whether neighbours in memory belong to different matrices, as in a plain View<T***> on CUDA.
template <class T>
KILN_FUNCTION bool is_batch_fastest(const Strided<T, 3>& matrices) {
  return matrices.extent[0] > 1 && matrices.stride[0] < matrices.stride[1] &&
         matrices.stride[0] < matrices.stride[2];
}

struct CholeskyShape {
  Index batch = 0;
  Index n = 0;
  int element_bytes = sizeof(float);
  Accuracy accuracy = Accuracy::full;
  bool batch_fastest = false;  ///< The input or the output.
  bool irregular = false;      ///< Mixed, with n the largest order, or skipping some matrices.
};

template <class T>
CholeskyShape shape_of(const CholeskyProblem<T>& p) {
  static_assert(detail::is_real<T>, "kiln::cuda: cholesky takes float or double");
  // Copies of an irregular batch would include the matrices that it skips.
  const bool irregular = detail::is_irregular(p);
  return {p.mixed ? p.mixed.count : p.a.extent[0],
          p.mixed ? p.mixed.largest : p.a.extent[1],
          sizeof(T),
          p.accuracy,
          !irregular && (is_batch_fastest(p.a) || is_batch_fastest(p.l)),
          irregular};
}

enum class CholeskyVariant { registers, one_tile, blocked, tiles, fast_tiles };

Choice select_cholesky(const CholeskyShape& shape, const Device& device);

/// How a call uses scratch memory, which is never more than its input plus 64 MiB.
struct CholeskyPlan {
  Index group = 0;  ///< Matrices that are factored together. Groups run one after another.
  Index scratch_bytes = 0;
  Index copy_entries = 0;  ///< Of each matrix's contiguous copy, which comes first; 0 for none.
  Index copy_pitch = 0;
  bool packed = false;  ///< Whether the copies hold only the tiles of the triangle.
};

CholeskyPlan plan_cholesky(const CholeskyShape& shape, const Choice& choice);

/// The most scratch memory that a group of a mixed batch takes.
Index mixed_scratch_bytes(const CholeskyShape& shape, const MixedOrders& mixed,
                          const Choice& choice, const Device& device);

template <class T>
Choice choose(const CholeskyProblem<T>& p, const Device& device) {
  return select_cholesky(shape_of(p), device);
}

/// What `launch` takes from its workspace.
template <class T>
std::size_t workspace_bytes(const CholeskyProblem<T>& p, const Device& device) {
  const Choice choice = choose(p, device);
  if (!choice) return 0;
  return p.mixed ? mixed_scratch_bytes(shape_of(p), p.mixed, choice, device)
                 : plan_cholesky(shape_of(p), choice).scratch_bytes;
}

template <class T>
cudaError_t enqueue(const CholeskyProblem<T>& problem, const Choice& choice, const Queue& queue);

}  // namespace kiln::cuda
