#pragma once

// A pivot's square root and its reciprocal, without a branch. Every column waits for these, and on
// a GPU `sqrt` and division take over twice as long.

#include <kiln/base/ieee.hpp>

namespace kiln::detail {

template <class T>
struct Root {
  T value, inverse;
};

// One Newton step on each, from an `estimate` of 1/√pivot that has over half of T's digits. A pivot
// that is not positive gives NaN.
template <class T>
KILN_FUNCTION Root<T> refined_root(T pivot, T estimate) {
  const T rough = pivot * estimate;
  const T value = std::fma(std::fma(-rough, rough, pivot), estimate / 2, rough);
  const T inverse = std::fma(std::fma(-value, estimate, T{1}), estimate, estimate);
  const bool infinite = pivot == ieee::from_bits<T>(ieee::infinity_bits<T>);
  return {infinite ? pivot : value, infinite ? 0 : inverse};
}

}  // namespace kiln::detail
