#include <kiln/ops/cholesky/teams.hpp>
#include <kiln/ops/gemm/teams.hpp>
#include <kiln/ops/inverse/teams.hpp>
#include <kiln/ops/segmented/teams.hpp>
#include <kiln/ops/solve/teams.hpp>
#include <kiln/ops/sum/teams.hpp>
#include <kiln/ops/update/teams.hpp>

#include "backends.hpp"

namespace kiln::dispatch {

using ops::Complex;

template <>
Compiled<Complex<ops::Cholesky>> compiled() {
  return over<Complex<ops::Cholesky>, Cuda, Host>();
}

template <>
Compiled<Complex<ops::Solve>> compiled() {
  return over<Complex<ops::Solve>, Cuda>();
}

template <>
Compiled<Complex<ops::Inverse>> compiled() {
  return over<Complex<ops::Inverse>, Cuda>();
}

template <>
Compiled<Complex<ops::Update>> compiled() {
  return over<Complex<ops::Update>, Cuda>();
}

template <>
Compiled<Complex<ops::Trsm>> compiled() {
  return over<Complex<ops::Trsm>, Cuda>();
}

template <>
Compiled<Complex<ops::Trmm>> compiled() {
  return over<Complex<ops::Trmm>, Cuda>();
}

template <>
Compiled<Complex<ops::Syrk>> compiled() {
  return over<Complex<ops::Syrk>, Cuda>();
}

template <>
Compiled<Complex<ops::Gemm>> compiled() {
  return over<Complex<ops::Gemm>, Cuda>();
}

template <>
Compiled<Complex<ops::BatchedGemm>> compiled() {
  return over<Complex<ops::BatchedGemm>, Cuda>();
}

template <>
Compiled<Complex<ops::Sum>> compiled() {
  return over<Complex<ops::Sum>, Cuda>();
}

template <>
Compiled<Complex<ops::Scan>> compiled() {
  return over<Complex<ops::Scan>, Cuda>();
}

template <>
Compiled<Complex<ops::SegmentedSum>> compiled() {
  return over<Complex<ops::SegmentedSum>, Cuda>();
}

template <>
Compiled<Complex<ops::SegmentedScan>> compiled() {
  return over<Complex<ops::SegmentedScan>, Cuda>();
}

template <>
Compiled<Complex<ops::Dot>> compiled() {
  return over<Complex<ops::Dot>, Cuda>();
}

}  // namespace kiln::dispatch
