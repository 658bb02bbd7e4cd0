#pragma once

// What one call computes, free of Kokkos. The portable path and every backend take these.

#include <kiln/base/cholesky_problems.hpp>
#include <kiln/base/nvfp4_array.hpp>
#include <kiln/base/strided.hpp>
#include <kiln/base/types.hpp>

namespace kiln {

template <class In, class Out>
struct SumProblem {
  Strided<const In, 1> x;
  Out* result = nullptr;
};

enum class ScanKind { inclusive, exclusive };

template <class In, class Out, class Total = Out>
struct ScanProblem {
  ScanKind kind = ScanKind::inclusive;
  Strided<const In, 1> x;
  Strided<Out, 1> y;       ///< May be x itself.
  Total* total = nullptr;  ///< Optional.
};

/// c = alpha·a·b + beta·c. Pass `transposed(b)` for a transposed operand.
template <class In, class Out>
struct GemmProblem {
  Strided<const In, 2> a;  ///< (m, k)
  Strided<const In, 2> b;  ///< (k, n)
  Strided<Out, 2> c;       ///< (m, n)
  detail::Accumulator<Out> alpha = 1;
  detail::Accumulator<Out> beta = 0;
};

/// y = a·x for each member of a batch. A matrix with a batch stride of 0 serves the whole batch.
/// The vectors are scaled as one matrix with a row for each member.
template <class Out>
struct GemvProblem {
  Strided<const std::uint8_t, 3> a_values;  ///< (batch, m, k/2)
  Strided<const std::uint8_t, 3> a_scales;  ///< (batch, m, k/16), or tiled as in Nvfp4Array
  Strided<const std::uint8_t, 2> x_values;  ///< (batch, k/2)
  Strided<const std::uint8_t, 2> x_scales;  ///< (batch, k/16), or tiled
  Strided<Out, 2> y;                        ///< (batch, m)
  Nvfp4Scaling a_scaling{};
  Nvfp4Scaling x_scaling{};
};

/// The same with a vector that is not quantised.
template <class In, class Out>
struct WeightGemvProblem {
  Nvfp4Array<const std::uint8_t> a;
  Strided<const In, 2> x;  ///< (batch, k)
  Strided<Out, 2> y;       ///< (batch, m)
};

template <class In>
struct QuantizeProblem {
  Strided<const In, 3> x;  ///< (batch, m, k)
  Nvfp4Array<std::uint8_t> q;
};

template <class Out>
struct DequantizeProblem {
  Nvfp4Array<const std::uint8_t> q;
  Strided<Out, 3> y;  ///< (batch, m, k)
};

template <class In>
struct GlobalScaleProblem {
  Strided<const In, 3> x;   ///< (batch, m, k)
  Strided<float, 2> scale;  ///< (batch, m); an extent of 1 is shared.
};

namespace detail {

// The operands of either GEMV, in one form.
template <class Out>
Nvfp4Array<const std::uint8_t> matrix_of(const GemvProblem<Out>& p) {
  return {p.a_values, p.a_scales, p.a_scaling};
}
template <class Out>
Nvfp4Array<const std::uint8_t> vector_of(const GemvProblem<Out>& p) {
  return {batch_of_one(p.x_values), batch_of_one(p.x_scales), p.x_scaling};
}
template <class In, class Out>
Nvfp4Array<const std::uint8_t> matrix_of(const WeightGemvProblem<In, Out>& p) {
  return p.a;
}
template <class In, class Out>
Strided<const In, 2> vector_of(const WeightGemvProblem<In, Out>& p) {
  return p.x;
}

// A row's sum of products, times the operands' global scales.
template <class Vector>
KILN_FUNCTION double globally_scaled(double sum, const Nvfp4Array<const std::uint8_t>& a,
                                     [[maybe_unused]] const Vector& x, Index member, Index row) {
  if constexpr (std::is_same_v<Vector, Nvfp4Array<const std::uint8_t>>)
    sum = x.scaling.global.apply(sum, 0, member);
  return a.scaling.global.apply(sum, member, row);
}

// cᵀ = bᵀ·aᵀ.
template <class In, class Out>
GemmProblem<In, Out> transposed_form(const GemmProblem<In, Out>& p) {
  return {transposed(p.b), transposed(p.a), transposed(p.c), p.alpha, p.beta};
}

// As in the BLAS, c is not read when beta is 0.
template <class Out, class Acc>
KILN_FUNCTION void store_scaled(Out& c, Acc product, Acc alpha, Acc beta) {
  c = convert<Out>(ieee::is_zero(beta) ? alpha * product
                                       : alpha * product + beta * convert<Acc>(c));
}

}  // namespace detail
}  // namespace kiln
