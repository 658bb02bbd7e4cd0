#include <kiln/ops/gemv/teams.hpp>
#include <kiln/ops/quantize/global_scale.hpp>
#include <kiln/ops/quantize/teams.hpp>

#include "backends.hpp"

namespace kiln::dispatch {

template <>
Compiled<ops::Gemv> compiled() {
  return over<ops::Gemv, Cuda, Host>();
}

template <>
Compiled<ops::Quantize> compiled() {
  return over<ops::Quantize>();
}

template <>
Compiled<ops::Dequantize> compiled() {
  return over<ops::Dequantize>();
}

template <>
Compiled<ops::FindGlobalScale> compiled() {
  return over<ops::FindGlobalScale>();
}

}  // namespace kiln::dispatch
