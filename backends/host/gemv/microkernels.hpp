#pragma once

#include "runtime/microkernels.hpp"

namespace kiln::host {

using detail::Quantized;

// `Vector` is Quantized, or the Strided of an unquantised vector. It is decoded once for many rows.
template <class Vector>
class GemvMicrokernels {
 public:
  virtual Index decoded_bytes(Index blocks) const = 0;
  virtual void decode(const Vector& x, Index member, Index blocks, void* work) const = 0;
  // The sums before global scales.
  virtual void multiply_rows(const Quantized& a, Index member, Index first, Index count,
                             const void* decoded, float* sums) const = 0;

 protected:
  ~GemvMicrokernels() = default;
};

using GemvFamily =
    Family<GemvMicrokernels<Quantized>, GemvMicrokernels<Strided<const half, 2>>,
           GemvMicrokernels<Strided<const bfloat16, 2>>, GemvMicrokernels<Strided<const float, 2>>>;

}  // namespace kiln::host
