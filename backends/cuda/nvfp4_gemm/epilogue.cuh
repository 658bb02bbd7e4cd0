#pragma once

#include <cfloat>

#include "blocks/any_output.cuh"
#include "nvfp4_gemm/activations.cuh"

namespace kiln::cuda::nvfp4_gemm {

// Takes a sum of decoded products to y. The scales are multiplied in double. An entry takes their
// product in float, unless that is out of float's range or differs from token to token.
class Epilogue {
 public:
  // The sums are in this `unit`.
  template <class In, class Out>
  explicit Epilogue(const Nvfp4GemmProblem<In, Out>& p,
                    double unit = decoded_unit * Activations<In>::unit)
      : y_(p.y), of_rows_(p.w.scaling.global), factor_(p.alpha * unit), beta_(p.beta) {
    if constexpr (Nvfp4GemmProblem<In, Out>::quantized_x) of_tokens_ = p.x.scaling.global;
    for (const GlobalScale* global : {&of_rows_, &of_tokens_}) {
      if (global->array.data == nullptr) factor_ = global->apply(factor_, 0, 0);
    }
  }

  // What all the entries of a row of weights share.
  __device__ double factor_of(Index row) const {
    double factor = factor_;
    if (of_rows_.array.data != nullptr) factor = of_rows_.apply(factor, 0, row);
    if (of_tokens_.array.extent[1] == 1) factor = of_tokens_.apply(factor, 0, 0);
    return factor;
  }

  // Stores `sum(i)` for token `first + i·step`, for each i below both `count` and `Most`.
  template <int Most, class Sum>
  __device__ __forceinline__ void store(Index first, int step, int count, Index row, double factor,
                                        const Sum& sum) const {
    const bool by_token = of_tokens_.array.extent[1] > 1;
    const auto rounded = static_cast<float>(factor);
    const bool in_float = !by_token && fabsf(rounded) >= FLT_MIN && fabsf(rounded) <= FLT_MAX;
    y_.visit([&](const auto& y) {
      auto* entry = &y(first, row);
      __builtin_assume(__isGlobal(entry));
      const Index apart = step * y.stride[0];
      if (in_float) return store_in_float<Most>(entry, apart, count, rounded, sum);
#pragma unroll 1
      for (int i = 0; i < min(count, Most); ++i, entry += apart) {
        double value = factor * sum(i);
        if (by_token) value = of_tokens_.apply(value, 0, first + i * step);
        if (beta_ != 0) value += double{beta_} * convert<float>(*entry);
        round_into(*entry, value);
      }
    });
  }

 private:
  template <int Most, class Out, class Sum>
  __device__ __forceinline__ void store_in_float(Out* entry, Index apart, int count, float factor,
                                                 const Sum& sum) const {
    float values[Most];
#pragma unroll
    for (int i = 0; i < Most; ++i) values[i] = __fmul_rn(factor, sum(i));
    if (beta_ != 0) {
#pragma unroll
      for (int i = 0; i < Most; ++i) {
        if (i < count) values[i] += beta_ * convert<float>(entry[i * apart]);
      }
    }
#pragma unroll
    for (int i = 0; i < Most; ++i, entry += apart) {
      if (i < count) *entry = convert<Out>(values[i]);
    }
  }

  AnyOutput y_;
  GlobalScale of_rows_, of_tokens_;
  double factor_;
  float beta_;
};

}  // namespace kiln::cuda::nvfp4_gemm
