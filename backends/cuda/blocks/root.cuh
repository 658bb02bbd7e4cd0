#pragma once

// The roots of base/root.hpp, and quotients, from the hardware's estimates.

#include <cuda/std/limits>
#include <kiln/base/root.hpp>

#include "ptx/root.cuh"

namespace kiln::cuda {

using detail::Root;

// For a pivot that is not subnormal. One that is not positive gives NaN.
template <class T>
__device__ Root<T> root_of_normal(T pivot) {
  T estimate = ptx::estimate_inverse_root(pivot);
  if constexpr (sizeof(T) == 8) {
    estimate = fma(estimate / 2, fma(-pivot * estimate, estimate, T{1}), estimate);
  }
  return detail::refined_root(pivot, estimate);
}

// The same pivot's 1/√pivot alone, in as few dependent instructions as give it to about an ulp. An
// infinite pivot gives 0.
inline __device__ float inverse_root(float pivot) {
  const float estimate = ptx::estimate_inverse_root(pivot);
  const float finite = fminf(pivot, ::cuda::std::numeric_limits<float>::max());
  return fmaf(estimate / 2, fmaf(-finite * estimate, estimate, 1), estimate);
}

inline __device__ double unless_infinite(double pivot) {
  return __hiloint2double(min(__double2hiint(pivot), 0x7FEFFFFF), __double2loint(pivot));
}

// One step of Halley's method.
inline __device__ double inverse_root(double pivot) {
  const double estimate = ptx::estimate_inverse_root(pivot);
  const double error = fma(-unless_infinite(pivot) * estimate, estimate, 1.0);
  return fma(estimate * error, fma(0.375, error, 0.5), estimate);
}

// Divides by a pivot that is not subnormal, to about an ulp. An infinite one gives 0.
template <class T>
class Divisor {
 public:
  explicit __device__ Divisor(T pivot) : estimate_(ptx::estimate_reciprocal(pivot)) {
    if constexpr (sizeof(T) == 8) {
      const double error = fma(-unless_infinite(pivot), estimate_, 1.0);
      correction_ = fma(error, error, error);
    }
  }

  __device__ T divide(T x) const {
    const T rough = x * estimate_;
    return sizeof(T) == 8 ? fma(rough, correction_, rough) : rough;
  }
  __device__ complex<T> divide(complex<T> x) const { return {divide(x.re), divide(x.im)}; }

 private:
  T estimate_, correction_ = 0;
};

template <class T>
__device__ Root<T> root_of(T pivot) {
  constexpr T lift = 0x1p32;
  const bool tiny = pivot < ::cuda::std::numeric_limits<T>::min() * lift;
  const Root<T> root = root_of_normal(tiny ? pivot * (lift * lift) : pivot);
  return tiny ? Root<T>{root.value * (1 / lift), root.inverse * lift} : root;
}

}  // namespace kiln::cuda
