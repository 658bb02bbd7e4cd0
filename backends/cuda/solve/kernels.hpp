#pragma once

// The solve kernels' launchers. Both take the lower triangle.

#include <kiln/cuda/cholesky_solve.hpp>

namespace kiln::cuda {

inline constexpr int smallest_staged = 8;
inline constexpr int largest_staged = 128;

template <class T>
cudaError_t solve_staged(const CholeskySolveProblem<T>& p, cudaStream_t stream);

template <class T>
cudaError_t solve_tiles(const CholeskySolveProblem<T>& p, const Queue& queue);

}  // namespace kiln::cuda
