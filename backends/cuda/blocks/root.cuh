#pragma once

// A pivot's square root and its reciprocal, without a branch. Every column waits for these, and
// `sqrt` and division take over twice as long.

#include <cuda/std/limits>

#include "ptx/root.cuh"

namespace kiln::cuda {

template <class T>
struct Root {
  T value, inverse;
};

// For a pivot that is not subnormal. One that is not positive gives NaN.
template <class T>
__device__ Root<T> root_of_normal(T pivot) {
  T estimate = ptx::estimate_inverse_root(pivot);
  if constexpr (sizeof(T) == 8) {
    estimate = fma(estimate / 2, fma(-pivot * estimate, estimate, T{1}), estimate);
  }
  const T rough = pivot * estimate;
  const T value = fma(fma(-rough, rough, pivot), estimate / 2, rough);
  const T inverse = fma(fma(-value, estimate, T{1}), estimate, estimate);
  const bool infinite = pivot == ::cuda::std::numeric_limits<T>::infinity();
  return {infinite ? pivot : value, infinite ? 0 : inverse};
}

template <class T>
__device__ Root<T> root_of(T pivot) {
  constexpr T lift = 0x1p32;
  const bool tiny = pivot < ::cuda::std::numeric_limits<T>::min() * lift;
  const Root<T> root = root_of_normal(tiny ? pivot * (lift * lift) : pivot);
  return tiny ? Root<T>{root.value * (1 / lift), root.inverse * lift} : root;
}

}  // namespace kiln::cuda
