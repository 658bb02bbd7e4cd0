// The reduction of split-K: a thread adds the parts of one element.

#include "gemm/plan.hpp"
#include "ptx/dependent_launch.cuh"
#include "runtime/kernel.cuh"

namespace kiln::cuda {
namespace {

constexpr int threads = 256;

template <class Out, class Acc>
__global__ __launch_bounds__(threads) void add_kernel(const Acc* parts, int count,
                                                      Strided<Out, 2> c, Acc alpha, Acc beta) {
  const auto size = static_cast<unsigned>(c.size());
  const auto columns = static_cast<unsigned>(c.extent[1]);
  const unsigned element = blockIdx.x * threads + threadIdx.x;
  ptx::grid_dependency_sync();
  if (element >= size) return;
  Acc sum = 0;
#pragma unroll 8
  for (int part = 0; part < count; ++part) sum += parts[part * size + element];
  detail::store_scaled(c(element / columns, element % columns), sum, alpha, beta);
}

}  // namespace

cudaError_t add_parts(const void* parts, int count, Any<ops::Gemm> problem, cudaStream_t stream) {
  return problem.visit([&](const auto& p) {
    using Out = std::decay_t<decltype(*p.c.data)>;
    using Acc = Accumulator<Out>;
    const Strided<Out, 2> c = detail::lies_by_rows(p.c) ? p.c : transposed(p.c);
    return start(add_kernel<Out, Acc>, {ceil_div(c.size(), threads), threads, 0, true}, stream,
                 static_cast<const Acc*>(parts), count, c, p.alpha, p.beta);
  });
}

}  // namespace kiln::cuda
