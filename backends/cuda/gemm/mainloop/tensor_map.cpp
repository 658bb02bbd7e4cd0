#include "gemm/mainloop/tensor_map.hpp"

#include "runtime/driver.hpp"

namespace kiln::cuda {

void mend_tensor_map(CUtensorMap& map, const PitchedMatrix& matrix, int capability) {
  constexpr int bit = 85;
  if (capability >= 100 && capability < 130 && matrix.span_bytes() < Index{128} << 10)
    map.opaque[bit / 64] &= ~(cuuint64_t{1} << bit % 64);
}

cudaError_t make_tensor_map(CUtensorMap& map, const PitchedMatrix& matrix, int box_lines,
                            CUtensorMapL2promotion promotion, int capability) {
  static auto* const encode =
      driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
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
  if (result != CUDA_SUCCESS) return cudaErrorUnknown;
  mend_tensor_map(map, matrix, capability);
  return cudaSuccess;
}

}  // namespace kiln::cuda
