// Copies between batch-fastest matrices and dense, column-major ones. A block transposes 32
// matrices by 128 entries, so that both sides move in whole lines.

#include "batched_gemm/copies.hpp"
#include "blocks/staging.cuh"

namespace kiln::cuda::batched_gemm {
namespace {

constexpr int warps = 8;
constexpr int entries = 128;  // Of each matrix, to a block.

// Entries are numbered down the columns.
template <class U, class T>
__global__ __launch_bounds__(warps* warp_size) void regroup_kernel(
    const __grid_constant__ Strided<U, 3> fastest, T* dense, unsigned groups) {
  using ToDense = std::is_const<U>;
  __shared__ T tile[entries][warp_size + 1];
  const int lane = threadIdx.x % warp_size;
  const int warp = threadIdx.x / warp_size;
  const Index size = fastest.extent[1] * fastest.extent[2];
  const Index first_matrix = Index{blockIdx.x % groups} * warp_size;
  const Index first_entry = Index{blockIdx.x / groups} * entries;
  const auto move = [](auto reads, T& staged, auto* entry) {
    if constexpr (decltype(reads)::value) {
      __pipeline_memcpy_async(&staged, entry, sizeof(T));
    } else {
      *entry = staged;
    }
  };
  const auto move_fastest = [&] {
    constexpr int each = entries / warps;
    Index i = (first_entry + warp * each) % fastest.extent[1];
    Index j = (first_entry + warp * each) / fastest.extent[1];
#pragma unroll
    for (int at = 0; at < each; ++at) {
      if (first_matrix + lane < fastest.extent[0] && j < fastest.extent[2])
        move(ToDense{}, tile[warp * each + at][lane], &fastest(first_matrix + lane, i, j));
      if (++i == fastest.extent[1]) i = 0, ++j;
    }
  };
  const auto move_dense = [&] {
#pragma unroll
    for (int at = 0; at < entries / warps; ++at) {
      const int matrix = warp + at / (entries / warp_size) * warps;
      const int entry = lane + at % (entries / warp_size) * warp_size;
      if (first_matrix + matrix < fastest.extent[0] && first_entry + entry < size)
        move(std::negation<ToDense>{}, tile[entry][matrix],
             dense + (first_matrix + matrix) * size + first_entry + entry);
    }
  };
  ToDense::value ? move_fastest() : move_dense();
  await_staging();
  ToDense::value ? move_dense() : move_fastest();
}

}  // namespace

template <class U>
cudaError_t regroup(const Strided<U, 3>& fastest, std::remove_const_t<U>* dense,
                    cudaStream_t stream) {
  const Index groups = ceil_div(fastest.extent[0], warp_size);
  return start(regroup_kernel<U, std::remove_const_t<U>>,
               {groups * ceil_div(slice(fastest, 0).size(), entries), warps * warp_size}, stream,
               fastest, dense, static_cast<unsigned>(groups));
}

template cudaError_t regroup(const Strided<const float, 3>&, float*, cudaStream_t);
template cudaError_t regroup(const Strided<float, 3>&, float*, cudaStream_t);
template cudaError_t regroup(const Strided<const double, 3>&, double*, cudaStream_t);
template cudaError_t regroup(const Strided<double, 3>&, double*, cudaStream_t);

}  // namespace kiln::cuda::batched_gemm
