#pragma once

// What a factorisation in registers does alike to real and complex numbers.

#include "runtime/kernel.cuh"

namespace kiln::cuda {

using detail::real_part;

template <class T>
__device__ T from_lane(T x, int lane, int width = warp_size) {
  if constexpr (detail::is_complex<T>) {
    return {from_lane(x.re, lane, width), from_lane(x.im, lane, width)};
  } else {
    return __shfl_sync(all_lanes, x, lane, width);
  }
}

// x − a·conj(b).
template <class T>
__device__ T minus_term(T x, T a, T b) {
  if constexpr (detail::is_complex<T>) {
    return {fma(-a.im, b.im, fma(-a.re, b.re, x.re)), fma(a.re, b.im, fma(-a.im, b.re, x.im))};
  } else {
    return fma(-a, b, x);
  }
}

// The hand-written kernels take complex numbers that are aligned to their size, and so move each in
// one instruction.
template <class T>
__device__ T* whole_numbers(T* address) {
  return detail::is_complex<T> ? static_cast<T*>(__builtin_assume_aligned(address, sizeof(T)))
                               : address;
}

}  // namespace kiln::cuda
