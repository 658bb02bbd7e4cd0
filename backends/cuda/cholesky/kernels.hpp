#pragma once

// The Cholesky kernels' launchers. All take the lower triangle.

#include <kiln/base/cholesky_steps.hpp>
#include <kiln/cuda/cholesky.hpp>

namespace kiln::cuda {

inline int knob(const char* n, int d) {
  const char* e = getenv(n);
  return e ? atoi(e) : d;
}
inline constexpr int largest_in_registers = 32;
inline constexpr int tile_size = 128;
inline constexpr int panel_width = 64;

template <class T>
cudaError_t factor_in_registers(const CholeskyProblem<T>& p, cudaStream_t stream);

// The matrices may be diagonal blocks that start at column `first`. If that is not 0, pivots are
// numbered from there, and a matrix whose `info` is set is left alone.
template <class T>
cudaError_t factor_one_tile(const CholeskyProblem<T>& p, int first, cudaStream_t stream);

namespace sm90 {
// `scratch` is as large as TileScratch asks, and may hold anything.
cudaError_t factor_tiles(const CholeskyProblem<float>& p, void* scratch, const Queue& queue);
cudaError_t factor_tiles(const CholeskyProblem<double>& p, void* scratch, const Queue& queue);
}  // namespace sm90

template <class T>
cudaError_t factor_blocked(const CholeskyProblem<T>& p, cudaStream_t stream, int multiprocessors);

template <class T>
cudaError_t update_trailing(const detail::CholeskyStep<T>& step, const Strided<int, 1>& info,
                            cudaStream_t stream, int multiprocessors);

// Copies lower triangles. Exactly one side is batch-fastest.
template <class T>
cudaError_t regroup(const Strided<const T, 3>& from, const Strided<T, 3>& to, OtherTriangle other,
                    cudaStream_t stream);

}  // namespace kiln::cuda
