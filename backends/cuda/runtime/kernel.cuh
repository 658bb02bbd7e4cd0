#pragma once

// What every kernel file needs: launching, and wide memory accesses.

#include <cuda_runtime.h>

#include <kiln/cuda/runtime.hpp>

#include "runtime/select.hpp"
#include "runtime/try.hpp"

namespace kiln::cuda {

using detail::Accumulator;
using detail::ceil_div;
using detail::convert;

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xFFFFFFFF;

struct Grid {
  Index blocks;
  int threads;
  std::size_t shared_bytes = 0;
  bool early = false;  // For a kernel that calls `ptx::take_turn`.
  int cluster = 1;     // Blocks to a cluster.
};

// Unlike <<< >>> with cudaGetLastError, this never reports an earlier error of the application's.
template <class... Parameters, class... Arguments>
cudaError_t start(void (*kernel)(Parameters...), const Grid& grid, cudaStream_t stream,
                  const Arguments&... arguments) {
  if (grid.blocks == 0) return cudaSuccess;
  if (grid.blocks > max_blocks) return cudaErrorInvalidConfiguration;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = stream;
  cudaLaunchAttribute attributes[2]{};
  config.attrs = attributes;
  if (grid.early) {
    // Code that was compiled for 8.0 does not wait, whichever device it runs on.
    cudaFuncAttributes code{};
    KILN_TRY(cudaFuncGetAttributes(&code, kernel));
    if (code.ptxVersion >= 90) {
      cudaLaunchAttribute& early = attributes[config.numAttrs++];
      early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
      early.val.programmaticStreamSerializationAllowed = 1;
    }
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
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              static_cast<int>(bytes));
}

// Elements that move in one instruction.
template <class T, int Count>
struct alignas(sizeof(T) * Count) Pack {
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

template <int Count, class T>
__device__ bool is_packed(const Strided<T, 1>& x) {
  return x.stride[0] == 1 && reinterpret_cast<std::uintptr_t>(x.data) % (Count * sizeof(T)) == 0;
}

// The sum over a warp by a fixed tree, in every lane.
template <class T>
__device__ T warp_sum(T value) {
#pragma unroll
  for (int reach = warp_size / 2; reach > 0; reach /= 2)
    value += __shfl_xor_sync(all_lanes, value, reach);
  return value;
}

// Reads `Rows` packs of x, `pitch` elements apart from `first` on, with zeros past the end. The
// values are the same whether or not x allows wide loads, so results do not depend on alignment or
// stride.
template <class Acc, int Rows, int Width, class In>
__device__ void load_rows(Acc (&value)[Rows][Width], const Strided<const In, 1>& x, int first,
                          int pitch, bool whole) {
  if (whole && is_packed<Width>(x)) {
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      const auto pack = load_pack<Width>(x.data + first + row * pitch);
#pragma unroll
      for (int e = 0; e < Width; ++e) value[row][e] = convert<Acc>(pack.at[e]);
    }
  } else {
    const int count = static_cast<int>(x.extent[0]);
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
#pragma unroll
      for (int e = 0; e < Width; ++e) {
        const int i = first + row * pitch + e;
        value[row][e] = convert<Acc>(i < count ? x(i) : In{});
      }
    }
  }
}

}  // namespace kiln::cuda
