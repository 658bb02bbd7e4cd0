#pragma once

// The Cholesky kernels' launchers. All take the lower triangle.

#include <cuda_runtime_api.h>

#include <kiln/base/cholesky_steps.hpp>
#include <kiln/base/problems.hpp>

namespace kiln::cuda {

inline constexpr int largest_in_registers = 32;
inline constexpr int largest_in_shared = 128;
inline constexpr int panel_width = 64;

template <class T>
cudaError_t factor_in_registers(const CholeskyProblem<T>& p, cudaStream_t stream);

// The matrices may be diagonal blocks that start at column `first`. If that is not 0, pivots are
// numbered from there, and a matrix whose `info` is set is left alone.
template <class T>
cudaError_t factor_in_shared(const CholeskyProblem<T>& p, int first, cudaStream_t stream);

template <class T>
cudaError_t factor_blocked(const CholeskyProblem<T>& p, cudaStream_t stream, int multiprocessors);

template <class T>
cudaError_t update_trailing(const detail::CholeskyStep<T>& step, const Strided<int, 1>& info,
                            cudaStream_t stream, int multiprocessors);

}  // namespace kiln::cuda
