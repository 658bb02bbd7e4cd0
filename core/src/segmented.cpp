#include <kiln/ops/segmented/teams.hpp>

#include "backends.hpp"

namespace kiln::dispatch {

template <>
Compiled<ops::SegmentedSum> compiled() {
  return over<ops::SegmentedSum, Cuda, Host>();
}

template <>
Compiled<ops::SegmentedScan> compiled() {
  return over<ops::SegmentedScan, Cuda, Host>();
}

template <>
Compiled<ops::Dot> compiled() {
  return over<ops::Dot, Cuda, Host>();
}

}  // namespace kiln::dispatch
