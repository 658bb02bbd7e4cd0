#include <kiln/ops/sum/teams.hpp>

#include "backends.hpp"

namespace kiln::dispatch {

template <>
Compiled<ops::Sum> compiled() {
  return over<ops::Sum, Cuda, Host>();
}

template <>
Compiled<ops::Scan> compiled() {
  return over<ops::Scan, Cuda, Host>();
}

template <>
Compiled<ops::ScanPass> compiled() {
  return over<ops::ScanPass, Host>();
}

}  // namespace kiln::dispatch
