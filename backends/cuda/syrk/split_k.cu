// Adds up the parts of a product that was split along k, in a fixed order. A block takes 32
// entries, and each of its warps every eighth part.

#include "runtime/kernel.cuh"
#include "syrk/kernels.hpp"

namespace kiln::cuda::syrk {
namespace {

constexpr int warps = 8;

template <class T>
__global__ __launch_bounds__(warps* warp_size) void add_parts_kernel(
    const __grid_constant__ RankKForm<T> p, const T* parts, int count) {
  __shared__ double sums[warps][warp_size];
  const Index n = p.order();
  const Index entry = Index{blockIdx.x} * warp_size + threadIdx.x % warp_size;
  const Index matrix = entry / (n * n);
  const Index i = entry / n % n;
  const Index j = entry % n;
  const bool counts = matrix < p.batch() && j <= i;
  const T* const own = parts + (matrix * count * n + i) * n + j;
  double sum = 0;
#pragma unroll 8
  for (int part = threadIdx.x / warp_size; part < (counts ? count : 0); part += warps)
    sum += own[part * n * n];
  sums[threadIdx.x / warp_size][threadIdx.x % warp_size] = sum;
  __syncthreads();
  if (threadIdx.x >= warp_size || !counts) return;
  for (int warp = 1; warp < warps; ++warp) sum += sums[warp][threadIdx.x];
  detail::store_scaled(p.c(matrix, i, j), static_cast<T>(sum), p.alpha, p.beta);
}

}  // namespace

cudaError_t add_parts(Any<RankKForms> form, const void* parts, Index count, const Queue& queue) {
  return form.visit([&](const auto& p) {
    using T = decltype(p.alpha);
    return start(add_parts_kernel<T>, {ceil_div(p.c.size(), warp_size), warps * warp_size},
                 queue.stream, p, static_cast<const T*>(parts), static_cast<int>(count));
  });
}

}  // namespace kiln::cuda::syrk
