#include <kiln/ops/nvfp4_gemm/teams.hpp>
#include <kiln/ops/quantize/global_scale.hpp>
#include <kiln/ops/quantize/teams.hpp>

#include "backends.hpp"

namespace kiln::dispatch {

template <>
Compiled<ops::Gemv> compiled() {
  return over<ops::Gemv, Cuda, Host>();
}

template <>
Compiled<ops::Nvfp4Gemm> compiled() {
  return over<ops::Nvfp4Gemm, Cuda, Host>();
}

template <>
Compiled<ops::Quantize> compiled() {
  return over<ops::Quantize, Cuda, Host>();
}

template <>
Compiled<ops::Dequantize> compiled() {
  return over<ops::Dequantize>();
}

template <>
Compiled<ops::FindGlobalScale> compiled() {
  return over<ops::FindGlobalScale, Cuda, Host>();
}

}  // namespace kiln::dispatch
