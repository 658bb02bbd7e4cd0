#pragma once

#include "runtime/microkernels.hpp"

namespace kiln::host {

// Both take contiguous vectors, and add in the order of team::sum and team::scan.
template <class T>
class VectorMicrokernels {
 public:
  virtual T sum_chunk(const T* x, Index n) const = 0;
  // Each chunk starts from its carry. Returns the last inclusive sum. With `bypass`, y is written
  // past the caches.
  virtual T scan_chunks(ScanKind kind, const T* x, T* y, Index n, const T* carries,
                        bool bypass) const = 0;

 protected:
  ~VectorMicrokernels() = default;
};

// Between float and a 16-bit type.
template <class T>
class ConversionMicrokernels {
 public:
  virtual void widen(const Strided<const T, 1>& from, float* to) const = 0;
  virtual void narrow(const float* from, const Strided<T, 1>& to) const = 0;

 protected:
  ~ConversionMicrokernels() = default;
};

using SumFamily = Family<VectorMicrokernels<float>, VectorMicrokernels<double>,
                         ConversionMicrokernels<half>, ConversionMicrokernels<bfloat16>>;

}  // namespace kiln::host
