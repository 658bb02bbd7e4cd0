#pragma once

#include <limits>

#include "runtime/microkernels.hpp"

namespace kiln::host {

template <class In>
class QuantizeMicrokernels {
 public:
  // Writes the values and scales of `count` blocks of a row, from `first` on.
  virtual void quantize(const QuantizeProblem<In>& p, Index member, Index row, Index first,
                        Index count) const = 0;
  virtual double largest_finite(const Strided<const In, 1>& x) const = 0;

 protected:
  ~QuantizeMicrokernels() = default;
};

using QuantizeFamily = Family<QuantizeMicrokernels<half>, QuantizeMicrokernels<bfloat16>,
                              QuantizeMicrokernels<float>, QuantizeMicrokernels<double>>;

}  // namespace kiln::host
