#pragma once

// What every kernel file needs: launching, and wide memory accesses.

#include <cuda_runtime.h>

#include "runtime/attributes.hpp"
#include "runtime/table.hpp"

namespace kiln::cuda {

using detail::Accumulator;
using detail::ceil_div;
using detail::convert;
using detail::Real;

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xFFFFFFFF;

struct Grid {
  Index blocks;
  int threads;
  std::size_t shared_bytes = 0;
  bool early = false;           // For a kernel that calls `ptx::grid_dependency_sync`.
  int cluster = 1;              // Blocks to a cluster.
  unsigned layers[2] = {1, 1};  // The grid's y and z.
};

// Unlike <<< >>> with cudaGetLastError, this never reports an earlier error of the application's.
template <class... Parameters, class... Arguments>
cudaError_t start(void (*kernel)(Parameters...), const Grid& grid, cudaStream_t stream,
                  const Arguments&... arguments) {
  if (grid.blocks == 0) return cudaSuccess;
  if (grid.blocks > max_blocks) return cudaErrorInvalidConfiguration;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks), grid.layers[0], grid.layers[1]);
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = stream;
  cudaLaunchAttribute attributes[2]{};
  config.attrs = attributes;
  bool takes_turns = false;
  KILN_TRY(load_kernel(reinterpret_cast<const void*>(kernel), takes_turns));
  if (grid.early && takes_turns) {
    cudaLaunchAttribute& early = attributes[config.numAttrs++];
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
  }
  if (grid.cluster > 1) {
    cudaLaunchAttribute& cluster = attributes[config.numAttrs++];
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {static_cast<unsigned>(grid.cluster), 1, 1};
  }
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

// Give each kernel one constant size: host threads may set this at the same time.
template <class Kernel>
cudaError_t allow_shared(Kernel kernel, std::size_t bytes) {
  return allow_shared_bytes(reinterpret_cast<const void*>(kernel), static_cast<int>(bytes));
}

// Elements that move in one instruction.
template <class T, int Count>
struct alignas(detail::is_complex<T> ? 16 : sizeof(T) * Count) Pack {
  T at[Count];
};

template <int Count, class T>
__device__ Pack<T, Count> load_pack(const T* address) {
  return *reinterpret_cast<const Pack<T, Count>*>(address);
}

template <class T, int Count>
__device__ void store_pack(T* address, const Pack<T, Count>& pack) {
  *reinterpret_cast<Pack<T, Count>*>(address) = pack;
}

// The same value, as far as the compiler knows a new one. Addresses that are made from it are then
// made where they are used, and not kept in registers from an earlier use or hoisted out of a loop.
inline __device__ Index afresh(Index value) {
  asm volatile("" : "+l"(value));
  return value;
}

template <class T>
__device__ T* afresh(T* address) {
  asm volatile("" : "+l"(address));
  return address;
}

// A number of resident blocks, for launch bounds. The code for 8.0 takes more registers, and in
// some kernels it would spill with as many blocks as later code has. 0 leaves it to the assembler.
constexpr int resident_or_on_80([[maybe_unused]] int since_90, [[maybe_unused]] int on_80) {
#if __CUDA_ARCH__ >= 900
  return since_90;
#else
  return on_80;
#endif
}

// The sum over a warp by a fixed tree, in every lane.
template <class T>
__device__ T warp_sum(T value) {
#pragma unroll
  for (int reach = warp_size / 2; reach > 0; reach /= 2)
    value += __shfl_xor_sync(all_lanes, value, reach);
  return value;
}

// Sums each of several values over a warp, neighbouring lanes first. A lane gets the sum of row
// `lane % Rows`. While it has several rows, it trades half of them with its partner, so that a
// level costs one shuffle for every two rows.
template <class T, int Rows>
__device__ T sum_each_row(T (&rows)[Rows]) {
#pragma unroll
  for (int reach = 1; reach < Rows; reach *= 2) {
    const bool takes_odd = (threadIdx.x & reach) != 0;
#pragma unroll
    for (int i = 0; i < Rows / (2 * reach); ++i) {
      const T kept = takes_odd ? rows[2 * i + 1] : rows[2 * i];
      const T given = takes_odd ? rows[2 * i] : rows[2 * i + 1];
      rows[i] = kept + __shfl_xor_sync(all_lanes, given, reach);
    }
  }
  T sum = rows[0];
#pragma unroll
  for (int reach = Rows; reach < warp_size; reach *= 2)
    sum += __shfl_xor_sync(all_lanes, sum, reach);
  return sum;
}

}  // namespace kiln::cuda
