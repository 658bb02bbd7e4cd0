#include "gemm/tensor_map.hpp"

namespace kiln::cuda {
namespace {

using Encode = decltype(&cuTensorMapEncodeTiled);

// Looked up at run time, so that a program links and starts on a machine with no driver.
Encode find_encoder() {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault);
  return reinterpret_cast<Encode>(function);
}

}  // namespace

cudaError_t make_tensor_map(CUtensorMap& map, const void* data, Index rows, Index k,
                            Index row_bytes, TensorBox box) {
  static const Encode encode = find_encoder();
  if (encode == nullptr) return cudaErrorSymbolNotFound;
  const cuuint64_t extents[] = {static_cast<cuuint64_t>(k), static_cast<cuuint64_t>(rows)};
  const cuuint64_t pitches[] = {static_cast<cuuint64_t>(row_bytes)};
  const cuuint32_t box_extents[] = {static_cast<cuuint32_t>(box.k),
                                    static_cast<cuuint32_t>(box.rows)};
  const cuuint32_t steps[] = {1, 1};
  const CUresult result =
      encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 2, const_cast<void*>(data), extents, pitches,
             box_extents, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
             CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return result == CUDA_SUCCESS ? cudaSuccess : cudaErrorUnknown;
}

}  // namespace kiln::cuda
