#include <kiln/ops/gemm/teams.hpp>

#include "backends.hpp"

namespace kiln::dispatch {

template <>
Compiled<ops::Gemm> compiled() {
  return over<ops::Gemm, Cuda, KokkosKernels, Host>();
}

template <>
Compiled<ops::BatchedGemm> compiled() {
  return over<ops::BatchedGemm, Cuda, Host>();
}

}  // namespace kiln::dispatch
