// Twice the sum of the logarithms of a factor's diagonal, in fp64: a lane to a small matrix, and a
// warp to a large one.

#include <kiln/base/pairwise.hpp>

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

template <class T>
cudaError_t start_logdet(const CholeskyLogdetProblem<T>& p, const Queue& queue) {
  const int lanes = detail::largest_of(p) <= warp_size ? 1 : warp_size;
  return start(logdet_kernel<T>, {ceil_div(detail::batch_of(p), threads / lanes), threads},
               queue.stream, p, lanes);
}

}  // namespace

cudaError_t launch_logdet(Any<ops::Logdet> problem, const Plan& /*plan*/, const Queue& queue) {
  return problem.visit([&](const auto& p) { return start_logdet(p, queue); });
}

}  // namespace kiln::cuda
