#pragma once

// Between a vector of any type and stride and a buffer of the type that it is summed in.

#include "sum/microkernels.hpp"

namespace kiln::host {

template <class In, class Acc>
void widen(const SumFamily& microkernels, const Strided<const In, 1>& x, Acc* to) {
  if constexpr (detail::is_16_bit<In> && std::is_same_v<Acc, float>) {
    get<ConversionMicrokernels<In>>(microkernels).widen(x, to);
  } else {
    for (Index i = 0; i < x.size(); ++i) to[i] = detail::convert<Acc>(x(i));
  }
}

template <class Acc, class Out>
void narrow(const SumFamily& microkernels, const Acc* from, const Strided<Out, 1>& y) {
  if constexpr (detail::is_16_bit<Out> && std::is_same_v<Acc, float>) {
    get<ConversionMicrokernels<Out>>(microkernels).narrow(from, y);
  } else {
    for (Index i = 0; i < y.size(); ++i) y(i) = detail::convert<Out>(from[i]);
  }
}

}  // namespace kiln::host
