#include <kiln/ops/inverse/teams.hpp>
#include <kiln/ops/solve/teams.hpp>
#include <kiln/ops/syrk/teams.hpp>
#include <kiln/ops/triangular/teams.hpp>

#include "backends.hpp"

namespace kiln::dispatch {

template <>
Compiled<ops::Trsm> compiled() {
  return over<ops::Trsm, Cuda, Host, KokkosKernels>();
}

template <>
Compiled<ops::Trmm> compiled() {
  return over<ops::Trmm, Cuda, Host, KokkosKernels>();
}

template <>
Compiled<ops::Solve> compiled() {
  return over<ops::Solve, Cuda, Host, KokkosKernels>();
}

template <>
Compiled<ops::Syrk> compiled() {
  return over<ops::Syrk, Cuda, Host>();
}

template <>
Compiled<ops::Inverse> compiled() {
  return over<ops::Inverse, Cuda, Host, KokkosKernels>();
}

}  // namespace kiln::dispatch
