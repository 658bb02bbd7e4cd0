#pragma once

// The roots of base/root.hpp, from the hardware's estimate.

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

template <class T>
__device__ Root<T> root_of(T pivot) {
  constexpr T lift = 0x1p32;
  const bool tiny = pivot < ::cuda::std::numeric_limits<T>::min() * lift;
  const Root<T> root = root_of_normal(tiny ? pivot * (lift * lift) : pivot);
  return tiny ? Root<T>{root.value * (1 / lift), root.inverse * lift} : root;
}

}  // namespace kiln::cuda
