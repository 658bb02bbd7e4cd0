// Twice the sum of the logarithms of a factor's diagonal, in fp64: a lane to a small matrix, and a
// warp to a large one.

#include <kiln/base/pairwise.hpp>
#include <kiln/cuda/cholesky_logdet.hpp>

#include "runtime/kernel.cuh"

namespace kiln::cuda {
namespace {

constexpr int threads = 128;

template <class T>
__global__ __launch_bounds__(threads) void logdet_kernel(
    const __grid_constant__ CholeskyLogdetProblem<T> p, int lanes) {
  const Index at = Index{blockIdx.x} * (threads / lanes) + threadIdx.x / lanes;
  if (at >= detail::batch_of(p)) return;
  const auto l = p.mixed.matrix(p.l, at);
  const int lane = threadIdx.x % lanes;
  constexpr int depth = 4;  // Loads in flight.
  double sum = 0;
  double excess = 0;
  for (Index first = lane; first < l.extent[0]; first += depth * lanes) {
    T pivots[depth];
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      const Index i = first + k * lanes;
      pivots[k] = i < l.extent[0] ? l(i, i) : 1;
    }
    // Kahan's compensated sum: the terms may be all alike.
    const double term =
        detail::pairwise_sum<depth>([&](int k) { return log(double{pivots[k]}); }) - excess;
    const double next = sum + term;
    excess = isfinite(next) ? (next - sum) - term : 0;
    sum = next;
  }
  if (lanes > 1) sum = warp_sum(sum);
  if (lane == 0) p.logdet(p.mixed.index(at)) = static_cast<T>(2 * sum);
}

}  // namespace

template <class T>
cudaError_t enqueue(const CholeskyLogdetProblem<T>& problem, const Choice& /*choice*/,
                    const Queue& queue) {
  const int lanes = detail::largest_of(problem) <= warp_size ? 1 : warp_size;
  return start(logdet_kernel<T>, {ceil_div(detail::batch_of(problem), threads / lanes), threads},
               queue.stream, problem, lanes);
}

template cudaError_t enqueue(const CholeskyLogdetProblem<float>&, const Choice&, const Queue&);
template cudaError_t enqueue(const CholeskyLogdetProblem<double>&, const Choice&, const Queue&);

}  // namespace kiln::cuda
