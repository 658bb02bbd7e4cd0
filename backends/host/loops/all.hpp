#pragma once

// Every loop, on the vectors of whichever file from simd/ was included before this one.

#include "loops/cholesky.hpp"
#include "loops/gemm.hpp"
#include "loops/gemv.hpp"
#include "loops/vectors.hpp"

namespace kiln::host {
namespace {

template <class Part>
constexpr Part part{};

inline constexpr Loops all_loops{&part<Products<half, half>>,
                                 &part<Products<half, float>>,
                                 &part<Products<bfloat16, bfloat16>>,
                                 &part<Products<bfloat16, float>>,
                                 &part<Products<float, float>>,
                                 &part<Products<double, double>>,
                                 &part<Vectors<float>>,
                                 &part<Vectors<double>>,
                                 &part<Factors<float>>,
                                 &part<Factors<double>>,
                                 &part<Gemvs<Quantized>>,
                                 &part<Gemvs<Strided<const half, 2>>>,
                                 &part<Gemvs<Strided<const bfloat16, 2>>>,
                                 &part<Gemvs<Strided<const float, 2>>>,
                                 &part<Conversions<half>>,
                                 &part<Conversions<bfloat16>>};

}  // namespace
}  // namespace kiln::host
