#include <kiln/ops/gemm/teams.hpp>

#include "backends.hpp"

namespace kiln::dispatch {

template <>
Compiled<ops::Gemm> compiled() {
  return over<ops::Gemm, Cuda, KokkosKernels, Host>();
}

}  // namespace kiln::dispatch
