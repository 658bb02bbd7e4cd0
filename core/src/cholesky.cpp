#include <kiln/ops/cholesky/teams.hpp>
#include <kiln/ops/logdet/teams.hpp>
#include <kiln/ops/update/teams.hpp>

#include "backends.hpp"

namespace kiln::dispatch {

template <>
Compiled<ops::Cholesky> compiled() {
  return over<ops::Cholesky, Cuda, Host, KokkosKernels>();
}

template <>
Compiled<ops::Logdet> compiled() {
  return over<ops::Logdet, Cuda>();
}

template <>
Compiled<ops::Update> compiled() {
  return over<ops::Update, Cuda, Host>();
}

}  // namespace kiln::dispatch
