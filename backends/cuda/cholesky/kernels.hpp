#pragma once

// The Cholesky kernels' launchers. All take the lower triangle.

#include <kiln/base/cholesky_steps.hpp>
#include <kiln/cuda/cholesky.hpp>

namespace kiln::cuda {

inline constexpr int largest_in_registers = 32;
inline constexpr int tile_size = 128;
inline constexpr int panel_width = 64;
inline constexpr int cache_line = 128;

// Which of a problem's matrices are Kiln's own copies of batch-fastest ones.
struct Copied {
  bool a = false;
  bool l = false;
  bool packed = false;
};

// The kernels are short of registers, so a plain problem has builds of its own, in which
// shifts and mixed orders fold away.
template <class T>
bool is_plain(const CholeskyProblem<T>& p) {
  return !detail::is_irregular(p) && p.shift.data == nullptr;
}

template <bool Plain, class T>
KILN_FUNCTION CholeskyProblem<T> known_as(const CholeskyProblem<T>& p) {
  return Plain ? CholeskyProblem<T>{p.a, p.l, p.info, p.triangle, p.other, p.accuracy} : p;
}

// One of the matrices in `all`, or an empty one if the problem skips it.
template <class T, class U>
KILN_FUNCTION Strided<U, 2> unless_skipped(const CholeskyProblem<T>& p, const Strided<U, 3>& all,
                                           Index at) {
  return detail::skips(p, at) ? Strided<U, 2>{} : p.mixed.matrix(all, at);
}

template <class T>
cudaError_t factor_in_registers(const CholeskyProblem<T>& p, cudaStream_t stream);

// The matrices may be diagonal blocks that start at column `first`. If that is not 0, pivots are
// numbered from there, and a matrix whose `info` is set is left alone.
//
// The kernel leaves memory idle, so it also zeroes the entries above the diagonal of `to_clear`,
// which is empty or the batch-fastest output that l is a copy of.
template <class T>
cudaError_t factor_one_tile(const CholeskyProblem<T>& p, int first, Copied copied,
                            const Strided<T, 3>& to_clear, cudaStream_t stream);

// `scratch` is as large as TileScratch asks, and may hold anything.
namespace sm90 {
cudaError_t factor_tiles(const CholeskyProblem<float>& p, Copied copied, void* scratch,
                         const Queue& queue);
cudaError_t factor_tiles(const CholeskyProblem<double>& p, Copied copied, void* scratch,
                         const Queue& queue);
cudaError_t update_tiles(const UpdateProblem<float>& p, const Queue& queue);
cudaError_t update_tiles(const UpdateProblem<double>& p, const Queue& queue);
}  // namespace sm90

namespace sm100 {
cudaError_t factor_tiles(const CholeskyProblem<float>& p, Copied copied, void* scratch,
                         const Queue& queue);
cudaError_t factor_tiles(const CholeskyProblem<double>& p, Copied copied, void* scratch,
                         const Queue& queue);
cudaError_t update_tiles(const UpdateProblem<float>& p, const Queue& queue);
cudaError_t update_tiles(const UpdateProblem<double>& p, const Queue& queue);
}  // namespace sm100

template <class T>
cudaError_t factor_blocked(const CholeskyProblem<T>& p, cudaStream_t stream, int multiprocessors);

template <class T>
cudaError_t update_trailing(const detail::CholeskyStep<T>& step, const Strided<int, 1>& info,
                            cudaStream_t stream, int multiprocessors);

// Matrices whose lines start on cache lines, in scratch memory.
template <class T>
struct Copies {
  Strided<T, 3> matrices;
  bool packed;
};

// These copy lower triangles from and to a batch-fastest layout.
template <class T>
cudaError_t gather(const Strided<const T, 3>& from, const Copies<T>& to, cudaStream_t stream);

template <class T>
cudaError_t scatter(const Copies<T>& from, const Strided<T, 3>& to, OtherTriangle other,
                    cudaStream_t stream);

}  // namespace kiln::cuda
