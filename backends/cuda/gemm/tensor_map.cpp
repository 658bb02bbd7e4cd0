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

cudaError_t make_tensor_map(CUtensorMap& map, const LinedMatrix& matrix, int box_lines,
                            CUtensorMapL2promotion promotion) {
  static const Encode encode = find_encoder();
  if (encode == nullptr) return cudaErrorSymbolNotFound;
  const cuuint64_t extents[] = {static_cast<cuuint64_t>(matrix.length),
                                static_cast<cuuint64_t>(matrix.lines)};
  const cuuint64_t pitches[] = {static_cast<cuuint64_t>(matrix.pitch_bytes)};
  const cuuint32_t box[] = {64, static_cast<cuuint32_t>(box_lines)};
  const cuuint32_t steps[] = {1, 1};
  const CUresult result =
      encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 2, const_cast<void*>(matrix.data), extents,
             pitches, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
             promotion, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return result == CUDA_SUCCESS ? cudaSuccess : cudaErrorUnknown;
}

}  // namespace kiln::cuda
